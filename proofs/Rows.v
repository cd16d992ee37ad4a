(** * From rows to count tables

    A row is a pair (x, y): a point of any feature space X, and a class.  A feature is any function
    from X to the natural numbers.

    Glossary
      counts_of rows      the class counts of the rows
      values f rows       the values that the feature f takes in the rows, in increasing order
      having f v rows     the rows where f has the value v
      table_of f rows     the count table of f: one group for each of its values

    Headlines: count_counts_of and table_of_class_totals say that these mean what they should.
    coarser_feature_gains_no_more and distinct_values_identifier carry the theorems about refinement
    and identifiers over from tables to features. *)

From Coq Require Export Sorted.
From Dtprob Require Export Gain.

(** ** Sorting things into bins *)

Lemma partition_by {A B} (test : B -> A -> bool) bins l :
  (forall a, In a l -> length (filter (fun bin => test bin a) bins) = 1%nat) ->
  Permutation l (flat_map (fun bin => filter (test bin) l) bins).
Proof.
  induction l as [|a l IH]; intros Once; [clear; now induction bins|].
  transitivity (repeat a (length (filter (fun bin => test bin a) bins))
                ++ flat_map (fun bin => filter (test bin) l) bins).
  - rewrite Once by now left. simpl in *. auto.
  - clear. induction bins as [|bin bins IH]; simpl in *; [easy|].
    rewrite <- IH. destruct (test bin a); simpl; auto using Permutation_app_swap_app.
Qed.

Lemma filter_none {A} (test : A -> bool) l :
  (forall a, In a l -> test a = false) -> filter test l = [].
Proof. induction l; simpl; intros E; [|rewrite E]; auto. Qed.

Lemma filter_filter {A} (p q : A -> bool) l :
  filter p (filter q l) = filter (fun a => q a && p a) l.
Proof. induction l as [|a l IH]; simpl; [easy|]. destruct (q a); simpl; now rewrite IH. Qed.

Lemma partition_by_key {A} (key : A -> nat) keys l :
  NoDup keys -> (forall a, In a l -> In (key a) keys) ->
  Permutation l (flat_map (fun v => filter (fun a => key a =? v) l) keys).
Proof.
  intros Distinct Covered. apply partition_by. intros a Hin%Covered. clear Covered.
  induction Distinct as [|v keys New _ IH]; simpl in *; [easy|].
  destruct (Nat.eqb_spec (key a) v) as [->|?]; [|apply IH; intuition congruence].
  rewrite filter_none; [easy|]. intros w ?. apply Nat.eqb_neq. congruence.
Qed.

Lemma increasing_filter_seq test n : forall start, StronglySorted lt (filter test (seq start n)).
Proof.
  induction n; simpl; intros; [constructor|]. destruct (test start); [constructor|]; auto.
  apply Forall_forall. intros v [?%in_seq _]%filter_In. lia.
Qed.

Lemma le_list_max n l : In n l -> (n <= list_max l)%nat.
Proof. revert n. now apply Forall_forall, list_max_le. Qed.

Section Rows.
Context {X : Type}.
Implicit Types (rows : list (X * nat)) (f : X -> nat).

Definition one_row_of (class : nat) : counts := repeat 0%nat class ++ [1%nat].

Definition counts_of rows : counts := class_totals (map (fun row => one_row_of (snd row)) rows).

Definition values f rows : list nat :=
  let column := map (fun row => f (fst row)) rows in
  filter (fun v => existsb (Nat.eqb v) column) (seq 0 (S (list_max column))).

Definition having f (v : nat) rows := filter (fun row => f (fst row) =? v) rows.

Definition table_of f rows : table := map (fun v => counts_of (having f v rows)) (values f rows).

(** ** Counts *)

Lemma counts_of_cons row rows :
  counts_of (row :: rows) = add (one_row_of (snd row)) (counts_of rows).
Proof. easy. Qed.

Lemma count_one_row class k : count (one_row_of class) k = if class =? k then 1%nat else 0%nat.
Proof. revert k. induction class; intros [|k]; try easy; [apply (count_nil k) | apply IHclass]. Qed.

Theorem count_counts_of rows k :
  count (counts_of rows) k = length (filter (fun row => snd row =? k) rows).
Proof.
  induction rows as [|row rows IH]; [apply count_nil|].
  rewrite counts_of_cons, count_add, count_one_row, IH. simpl. now destruct (_ =? _).
Qed.

Lemma total_counts_of rows : total (counts_of rows) = length rows.
Proof.
  induction rows as [|[x class] rows IH]; [easy|]. rewrite counts_of_cons, total_add, IH.
  now induction class.
Qed.

Lemma count_own_class row rows : In row rows -> (0 < count (counts_of rows) (snd row))%nat.
Proof.
  induction rows; [easy|]. rewrite counts_of_cons, count_add, count_one_row.
  intros [->|?%IHrows]; [rewrite Nat.eqb_refl|]; lia.
Qed.

Lemma counts_of_parts {B} (part : B -> list (X * nat)) bins rows :
  Permutation rows (flat_map part bins) ->
  class_totals (map (fun bin => counts_of (part bin)) bins) = counts_of rows.
Proof.
  intros P. unfold counts_of. rewrite (class_totals_perm _ _ (Permutation_map _ P)).
  now rewrite flat_map_concat_map, concat_map, class_totals_concat, !map_map.
Qed.

(** A sum over rows of something that depends on the class alone. *)
Lemma sum_over_rows (g : nat -> R) rows K : (length (counts_of rows) <= K)%nat ->
  sum (fun row => g (snd row)) rows = sum (fun k => INR (count (counts_of rows) k) * g k) (seq 0 K).
Proof.
  intros Le.
  assert (P : Permutation rows
    (flat_map (fun k => filter (fun row => snd row =? k) rows) (seq 0 K))).
  { apply partition_by_key; [apply seq_NoDup|]. intros row Pos%count_own_class. apply in_seq.
    destruct (le_lt_dec K (snd row)); [|lia]. unfold count in Pos.
    rewrite nth_overflow in Pos; lia. }
  rewrite (sum_perm _ _ _ P), flat_map_concat_map, sum_concat, sum_map. apply sum_ext. intros k _.
  rewrite count_counts_of, <- sum_const. apply sum_ext. now intros row [_ ->%Nat.eqb_eq]%filter_In.
Qed.

(** ** Values and tables *)

Lemma in_values f rows v : In v (values f rows) <-> exists row, In row rows /\ f (fst row) = v.
Proof.
  unfold values. rewrite filter_In, existsb_exists, in_seq. split.
  - intros (_ & w & (row & <- & ?)%in_map_iff & ->%Nat.eqb_eq). eauto.
  - intros (row & Hin%(in_map (fun row => f (fst row))) & <-).
    pose proof (le_list_max _ _ Hin). split; [lia | eauto using Nat.eqb_refl].
Qed.

Lemma values_increasing f rows : StronglySorted lt (values f rows).
Proof. apply increasing_filter_seq. Qed.

Lemma values_distinct f rows : NoDup (values f rows).
Proof. apply NoDup_filter, seq_NoDup. Qed.

Lemma in_having f v rows row : In row (having f v rows) <-> In row rows /\ f (fst row) = v.
Proof. unfold having. now rewrite filter_In, Nat.eqb_eq. Qed.

Theorem table_of_class_totals f rows : class_totals (table_of f rows) = counts_of rows.
Proof.
  apply counts_of_parts, partition_by_key; [apply values_distinct|]. intros. apply in_values. eauto.
Qed.

Lemma table_of_size f rows : size (table_of f rows) = length rows.
Proof. now rewrite <- total_class_totals, table_of_class_totals, total_counts_of. Qed.

(** Merge values of the feature f in any way: the gain cannot rise. *)
Theorem coarser_feature_gains_no_more f (merge : nat -> nat) rows :
  gain (table_of (fun x => merge (f x)) rows) <= gain (table_of f rows).
Proof.
  apply refinement_never_lowers_gain. set (g := fun x => merge (f x)).
  set (merged v := filter (fun w => merge w =? v) (values f rows)).
  exists (map (map (fun w => counts_of (having f w rows))) (map merged (values g rows))). split.
  - rewrite <- concat_map, <- flat_map_concat_map.
    apply Permutation_map, partition_by_key; [apply values_distinct|].
    intros w (row & ? & <-)%in_values. apply in_values. eauto.
  - rewrite !map_map. apply map_ext. intros v.
    rewrite (map_ext_in _ (fun w => counts_of (having f w (having g v rows)))).
    + symmetry. apply counts_of_parts, partition_by_key; [apply NoDup_filter, values_distinct|].
      intros row [? E]%in_having. apply filter_In. rewrite in_values, Nat.eqb_eq. eauto.
    + intros w [_ E]%filter_In. f_equal. unfold having, g. rewrite filter_filter. apply filter_ext.
      intros row. destruct (Nat.eqb_spec (f (fst row)) w) as [->|]; now rewrite ?E, ?andb_false_r.
Qed.

Theorem distinct_values_identifier f rows :
  NoDup (map (fun row => f (fst row)) rows) -> identifier (table_of f rows).
Proof.
  intros Distinct group (v & <- & _)%in_map_iff. rewrite total_counts_of.
  induction rows as [|row rows IH]; simpl in *; [lia|]. apply NoDup_cons_iff in Distinct as [New ?].
  destruct (Nat.eqb_spec (f (fst row)) v) as [<-|]; [|auto].
  unfold having. rewrite filter_none; [easy|]. intros other ?. apply Nat.eqb_neq.
  contradict New. apply in_map_iff. eauto.
Qed.

End Rows.
