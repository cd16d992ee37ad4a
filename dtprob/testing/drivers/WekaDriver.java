import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import weka.classifiers.Classifier;
import weka.core.Attribute;
import weka.core.FastVector;
import weka.core.Instance;
import weka.core.Instances;

/**
 * Weka's J48 or Id3 behind the protocol of `dtprob check`: one table in, one tree out, on each line.
 *
 * <pre>java -cp weka.jar WekaDriver.java WekaExport.java J48 -U -M 1</pre>
 */
public class WekaDriver {
  private static final Pattern TOKEN = Pattern.compile("\"[^\"]*\"|[\\[\\]{}]|[^\\[\\]{},: ]+");

  public static void main(String[] args) throws Exception {
    Class<?> exporter = compile(args[0]);
    Method toJson = exporter.getMethod("toJson", Classifier.class, Instances.class);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      Iterator<String> tokens = TOKEN.matcher(line).results().map(MatchResult::group).iterator();
      Instances data = table((Map<?, ?>) value(tokens.next(), tokens));
      String[] options = Arrays.copyOfRange(args, 2, args.length);
      Object reply;
      try {
        Classifier model = Classifier.forName("weka.classifiers.trees." + args[1], options);
        model.buildClassifier(data);
        reply = toJson.invoke(null, model, data);
      } catch (Exception | StackOverflowError error) {
        Throwable cause = error instanceof InvocationTargetException ? error.getCause() : error;
        Object text = exporter.getMethod("text", String.class).invoke(null, cause.toString());
        reply = "{\"error\":" + text + "}";
      }
      System.out.println(reply);
    }
  }

  /** Java runs only one source file by itself, so the exporter is compiled here. */
  private static Class<?> compile(String source) throws Exception {
    File folder = Files.createTempDirectory("dtprob").toFile();
    try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toURI().toURL()})) {
      ToolProvider.getSystemJavaCompiler().run(null, null, null, "-d", folder.getPath(), source);
      for (String name : folder.list()) loader.loadClass(name.replace(".class", ""));
      return loader.loadClass("WekaExport");
    } finally {
      for (File file : folder.listFiles()) file.delete();
      folder.delete();
    }
  }

  /** Weka has no JSON reader. Requests have no escapes in their text, so this one is enough. */
  private static Object value(String token, Iterator<String> rest) {
    if (token.equals("[")) {
      List<Object> items = new ArrayList<>();
      while (!(token = rest.next()).equals("]")) items.add(value(token, rest));
      return items;
    }
    if (token.equals("{")) {
      Map<Object, Object> fields = new LinkedHashMap<>();
      while (!(token = rest.next()).equals("}")) {
        fields.put(value(token, rest), value(rest.next(), rest));
      }
      return fields;
    }
    return token.equals("null") ? null : token.replace("\"", "");
  }

  private static Instances table(Map<?, ?> request) {
    List<?> rows = (List<?>) request.get("X");
    List<List<?>> columns = new ArrayList<>();
    FastVector attributes = new FastVector();
    for (Object item : (List<?>) request.get("features")) {
      Map<?, ?> feature = (Map<?, ?>) item;
      int j = columns.size();
      columns.add(rows.stream().map(row -> (Object) ((List<?>) row).get(j)).toList());
      String name = (String) feature.get("name");
      boolean numeric = feature.get("kind").equals("numeric");
      attributes.addElement(numeric ? new Attribute(name) : nominal(name, columns.get(j)));
    }
    columns.add((List<?>) request.get("y"));
    attributes.addElement(nominal("y", (List<?>) request.get("y")));
    Instances data = new Instances("table", attributes, rows.size());
    data.setClassIndex(columns.size() - 1);
    List<?> weights = (List<?>) request.get("weights");
    for (int i = 0; i < rows.size(); i++) {
      double[] cells = new double[columns.size()];
      for (int j = 0; j < cells.length; j++) {
        cells[j] = cell(data.attribute(j), (String) columns.get(j).get(i));
      }
      data.add(new Instance(weights == null ? 1 : Double.valueOf((String) weights.get(i)), cells));
    }
    return data;
  }

  private static double cell(Attribute attribute, String text) {
    if (text == null) return Instance.missingValue();
    return attribute.isNominal() ? attribute.indexOfValue(text) : Double.parseDouble(text);
  }

  /** Declares the values that occur. Weka needs one even if all are missing. */
  private static Attribute nominal(String name, List<?> cells) {
    FastVector values = new FastVector();
    cells.stream().filter(Objects::nonNull).distinct().sorted().forEach(values::addElement);
    if (values.size() == 0) values.addElement("none");
    return new Attribute(name, values);
  }
}
