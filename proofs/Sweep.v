(** * Every split of a node, by running sums

    A threshold's sides come from one pass over the sorted rows.  The right side is the whole less
    the left.

    Glossary
      probes           functions of a row, whose totals are enough to score a part
      sums_of rows     their number, their weight, and the total of each probe
      cuts             the sums up to each distinct value, in sorted rows
      subsets          the sums of each subset of the categories
      every_split      the sums of the parts of each split

    Headline: every_split_correct. *)

From Coq Require Import Mergesort Orders Sorted.
From Dtprob Require Export Legal.

Module ByKey <: TotalLeBool'.
  Definition t := (Z * row)%type.
  Definition leb (a b : t) := fst a <=? fst b.
  Lemma leb_total a b : leb a b = true \/ leb b a = true.
  Proof. unfold leb. lia. Qed.
End ByKey.
Module Keyed := Sort ByKey.

Record sums := Sums { how_many : Z; how_heavy : Z; totals : list Z }.

Fixpoint zip (op : Z -> Z -> Z) (u v : list Z) : list Z :=
  match u, v with a :: u, b :: v => op a b :: zip op u v | _, _ => [] end.

Definition both op (a b : sums) : sums :=
  Sums (op (how_many a) (how_many b)) (op (how_heavy a) (how_heavy b))
    (zip op (totals a) (totals b)).

Lemma total_app f a b : total f (a ++ b) = total f a + total f b.
Proof. induction a; simpl; lia. Qed.

Lemma total_perm f a b : Permutation a b -> total f a = total f b.
Proof. induction 1; simpl; lia. Qed.

Lemma filter_or {A} (p q : A -> bool) l : (forall a, p a && q a = false) ->
  Permutation (filter p l ++ filter q l) (filter (fun a => p a || q a) l).
Proof.
  intros Apart. induction l as [|a l IH]; simpl; [easy|]. specialize (Apart a).
  destruct (p a), (q a);
    simpl; try easy; rewrite <- IH; auto using Permutation_middle, Permutation_sym.
Qed.

Lemma filter_const {A} (p : A -> bool) b l :
  (forall a, In a l -> p a = b) -> filter p l = if b then l else [].
Proof. induction l; simpl; intros E; [|rewrite E, IHl by auto]; now destruct b. Qed.

Lemma filter_perm {A} (p : A -> bool) l m :
  Permutation l m -> Permutation (filter p l) (filter p m).
Proof. induction 1; simpl; repeat destruct (p _); eauto using perm_swap, perm_trans. Qed.

Lemma halves_perm p (rows : list row) :
  Permutation (filter p rows ++ filter (fun r => negb (p r)) rows) rows.
Proof. rewrite filter_or, (filter_const _ true); auto using orb_negb_r, andb_negb_r. Qed.

Section Sweep.
Context (given : rules) (probes : list (row -> Z)).

Definition sums_of rows := Sums (count rows) (mass rows) (map (fun p => total p rows) probes).

Fixpoint cuts (left : sums) (sorted : list (Z * row)) : list sums :=
  match sorted with
  | [] => []
  | (x, r) :: rest =>
      let left := both Z.add (sums_of [r]) left in
      if match rest with (y, _) :: _ => x =? y | [] => false end
      then cuts left rest else left :: cuts left rest
  end.

Definition known f rows : list (Z * row) :=
  flat_map (fun r => match value f r with Some x => [(x, r)] | None => [] end) rows.

Definition thresholds f rows : list sums :=
  let sorted := Keyed.sort (known f rows) in
  let from start := sums_of start :: cuts (sums_of start) sorted in
  match filter (has f None) rows with [] => from [] | missing => from [] ++ from missing end.

Fixpoint subsets f (vs : list (option Z)) rows : list sums :=
  match vs with
  | [] => [sums_of []]
  | v :: rest => let without := subsets f rest rows in
                 without ++ map (both Z.add (sums_of (filter (has f v) rows))) without
  end.

Definition splits_on (whole : sums) rows f : list (list sums) :=
  let with_rest := map (fun left => [left; both Z.sub whole left]) in
  match nth_error (kinds given) f with
  | Some ByThreshold => with_rest (thresholds f rows)
  | Some BySubset => with_rest (subsets f (values f rows) rows)
  | Some ByValue => [map (fun v => sums_of (filter (has f v) rows)) (values f rows)]
  | None => []
  end.

Definition every_split rows :=
  flat_map (splits_on (sums_of rows) rows) (seq 0 (length (kinds given))).

(** ** Sums add *)

Lemma sums_perm a b : Permutation a b -> sums_of a = sums_of b.
Proof.
  intros P. unfold sums_of, count, mass. f_equal; [..|apply map_ext]; auto using total_perm.
Qed.

Lemma sums_app a b : both Z.add (sums_of a) (sums_of b) = sums_of (a ++ b).
Proof.
  unfold both, sums_of, count, mass. cbn. rewrite !total_app. f_equal.
  induction probes; simpl; rewrite ?total_app; congruence.
Qed.

Lemma sums_halves p rows :
  [sums_of (filter p rows);
    both Z.sub (sums_of rows) (sums_of (filter p rows))] = map sums_of (halves p rows).
Proof.
  cbn [halves map]. do 2 f_equal. rewrite <- (sums_perm _ _ (halves_perm p rows)).
  unfold both, sums_of, count, mass. cbn. rewrite !total_app. f_equal; try lia.
  induction probes; simpl; rewrite ?total_app; f_equal; auto. lia.
Qed.

(** ** The sweep meets every real threshold *)

Definition up_to (t : Z) (l : list (Z * row)) := map snd (filter (fun a => fst a <=? t) l).

Lemma up_to_none t l : (forall a, In a l -> t < fst a) -> up_to t l = [].
Proof.
  intros Above. unfold up_to. rewrite (filter_const _ false); [easy|]. intros a ?%Above. lia.
Qed.

Lemma cuts_correct l : StronglySorted (fun a b => is_true (ByKey.leb a b)) l -> forall start s,
  In s (cuts (sums_of start) l) <-> exists t, up_to t l <> [] /\ s = sums_of (up_to t l ++ start).
Proof.
  induction 1 as [|[x r] l Sorted IH Least];
    intros start s; [split; [easy | now intros (t & [] & _)]|].
  rewrite Forall_forall in Least. unfold ByKey.leb, is_true in Least. cbn [fst] in Least.
  assert (Low : forall t, t < x -> up_to t l = [])
    by (intros; apply up_to_none; intros a ?%Least; lia).
  assert (Step : forall t, up_to t ((x, r) :: l) = if x <=? t then r :: up_to t l else []).
  { intros t. unfold up_to in *. simpl. destruct (Z.leb_spec x t); auto. }
  assert (Move : forall t,
    sums_of (up_to t l ++ [r] ++ start) = sums_of ((r :: up_to t l) ++ start)).
  { intros. symmetry. apply sums_perm, Permutation_middle. }
  cbn [cuts]. rewrite sums_app.
  match goal with |- In _ (if ?b then _ else _) <-> _ => set (same := b) end.
  assert (Same : same = false <-> up_to x l = []).
  { subst same. destruct l as [|[y r'] l]; [easy|]. pose proof (Least _ (or_introl eq_refl)) as Le.
    cbn in Le. destruct (Z.eqb_spec x y) as [<-|]; [unfold up_to; simpl; now rewrite Z.leb_refl|].
    split; [intros _ | easy]. apply StronglySorted_inv in Sorted as [_ Next].
    rewrite Forall_forall in Next.
    apply up_to_none. intros a [<-|Hin%Next]; unfold ByKey.leb, is_true in *; cbn in *; lia. }
  transitivity (same = false /\ sums_of ([r] ++ start) = s \/
                In s (cuts (sums_of ([r] ++ start)) l));
    [destruct same; cbn [In]; intuition easy|].
  rewrite IH, Same. split.
  - intros [[None <-]|(t & Some & ->)].
    + exists x. now rewrite Step, Z.leb_refl, None.
    + exists t. rewrite Step. destruct (Z.leb_spec x t) as [|?%Low]; [now rewrite Move | easy].
  - intros (t & Some & ->). rewrite Step in *. destruct (Z.leb_spec x t); [|easy].
    destruct (up_to t l) eqn:E; [left | right; exists t; now rewrite Move, E].
    split; [|easy]. apply up_to_none. intros a Hin.
    destruct (Z.leb_spec (fst a) t) as [Le%Z.leb_le|]; [|lia].
    apply map_eq_nil in E. destruct (@in_nil _ a). rewrite <- E. now apply filter_In.
Qed.

Lemma sweep_correct l start s :
  In s (sums_of start :: cuts (sums_of start) (Keyed.sort l)) <-> exists t, s =
    sums_of (up_to t l ++ start).
Proof.
  assert (E : forall t, sums_of (up_to t l ++ start) = sums_of (up_to t (Keyed.sort l) ++ start)).
  { intros. apply sums_perm, Permutation_app_tail, Permutation_map, filter_perm.
    apply Keyed.Permuted_sort. }
  cbn [In]. rewrite cuts_correct
    by (apply Keyed.StronglySorted_sort; intros a b c; unfold ByKey.leb, is_true; lia).
  split.
  - intros [<-|(t & _ & ->)]; [|eauto].
    enough (exists t, forall a, In a l -> t < fst a) as [t None%up_to_none]
      by (exists t; now rewrite None).
    clear. induction l as [|b l [t IH]]; [now exists 0|].
    exists (Z.min t (fst b - 1)). intros a [<-|?%IH]; lia.
  - intros [t ->]. rewrite E. destruct (up_to t (Keyed.sort l)) eqn:U; [now left|].
    right. exists t. now rewrite U.
Qed.

Lemma below_up_to f (t : R) (z : Z) side rows : (IZR z <= t < IZR z + 1)%R ->
  sums_of (filter (below f t side) rows) =
  sums_of (up_to z (known f rows) ++ if side then filter (has f None) rows else []).
Proof.
  intros Floor. apply sums_perm. induction rows as [|r rows IH]; [now destruct side|].
  unfold up_to in *. cbn [filter known flat_map]. unfold below at 1, has at 1.
  destruct (value f r) as [x|].
  - cbn. destruct Rle_dec, (Z.leb_spec x z) as [?%IZR_le|Above%Zlt_le_succ%IZR_le];
      rewrite ?succ_IZR in *; try lra; cbn; auto.
  - destruct side; cbn; auto using Permutation_cons_app.
Qed.

Lemma thresholds_correct f rows s :
  In s (thresholds f rows) <-> exists t side, s = sums_of (filter (below f t side) rows).
Proof.
  transitivity (exists (side : bool) z,
    s = sums_of (up_to z (known f rows) ++ if side then filter (has f None) rows else [])).
  - unfold thresholds. destruct (filter (has f None) rows); rewrite ?in_app_iff, !sweep_correct.
    + split; [now exists false | now intros [[|] ?]].
    + split; [intros []; [now exists false | now exists true] | intros [[|] ?]; auto].
  - split.
    + intros (side & z & ->). exists (IZR z), side. symmetry. apply below_up_to. lra.
    + intros (t & side & ->). exists side, (up t - 1). apply below_up_to.
      rewrite minus_IZR. pose proof (archimed t). lra.
Qed.

(** ** Every subset of the categories *)

Lemma subsets_correct f rows vs : NoDup vs -> forall s,
  In s (subsets f vs rows) <->
  exists left, (forall v, left v = true -> In v vs) /\ s =
    sums_of (filter (fun r => left (value f r)) rows).
Proof.
  induction 1 as [|v vs New _ IH]; intros s; cbn [subsets].
  { split.
    - intros [<-|[]]. exists (fun _ => false). now rewrite (filter_const _ false).
    - intros (left & None & ->). left. rewrite (filter_const _ false); [easy|].
      intros r _. apply not_true_is_false. now intros ?%None. }
  assert (Add : forall left : option Z -> bool, left v = false ->
    both Z.add (sums_of (filter (has f v) rows))
      (sums_of (filter (fun r => left (value f r)) rows)) =
    sums_of (filter (fun r => if value_eq_dec (value f r) v then true else left (value f r)) rows)).
  { intros left Out. rewrite sums_app. apply sums_perm. rewrite filter_or.
    - erewrite filter_ext; [easy|]. intros r. unfold has. now destruct value_eq_dec.
    - intros r. unfold has. now destruct value_eq_dec as [->|]. }
  rewrite in_app_iff, in_map_iff. setoid_rewrite IH. split.
  - intros [(left & Among & ->)|(? & <- & left & Among & ->)]; [exists left; simpl; auto|].
    exists (fun w => if value_eq_dec w v then true else left w). split.
    + intros w. destruct value_eq_dec; simpl; auto.
    + apply Add, not_true_is_false. auto.
  - intros (left & Among & ->). destruct (left v) eqn:V; [right | left].
    + set (rest w := if value_eq_dec w v then false else left w).
      exists (sums_of (filter (fun r => rest (value f r)) rows)).
      split; [|exists rest; split; [|easy]].
      * rewrite Add by (unfold rest; now destruct value_eq_dec). f_equal. apply filter_ext.
        intros r. unfold rest. now destruct value_eq_dec as [->|].
      * intros w. unfold rest. destruct value_eq_dec; [easy|]. intros [|]%Among; congruence.
    + exists left. split; [|easy]. intros w W. destruct (Among w W); [congruence | easy].
Qed.

Theorem every_split_correct rows s :
  In s (every_split rows) <-> exists parts, split given rows parts /\ s = map sums_of parts.
Proof.
  unfold every_split, splits_on. rewrite in_flat_map. split.
  - intros (f & _ & Hin). destruct (nth_error _ f) as [[]|] eqn:Kind; [..|easy].
    + apply in_map_iff in Hin as (? & <- & (t & side & ->)%thresholds_correct).
      rewrite sums_halves. eauto using any_threshold.
    + apply in_map_iff in Hin as (? & <- & (left & _ & ->)%subsets_correct); [|apply NoDup_nodup].
      rewrite sums_halves. eauto using any_subset.
    + destruct Hin as [<-|[]]. eexists.
      split; [apply (each_value _ _ _ Kind) | now rewrite map_map].
  - intros (parts & [f t side Kind|f left Kind|f Kind] & ->); exists f; rewrite Kind;
      (split; [apply in_seq; split; [lia | apply nth_error_Some; congruence]|]).
    + rewrite <- sums_halves. apply in_map_iff. eexists. split; [easy|]. apply thresholds_correct.
      eauto.
    + rewrite <- sums_halves. apply in_map_iff. eexists. split; [easy|].
      apply subsets_correct; [apply NoDup_nodup|].
      exists (fun v => if in_dec value_eq_dec v (values f rows) then left v else false). split.
      * intros v. now destruct in_dec.
      * f_equal. apply filter_ext_in. intros r Hin. destruct in_dec as [|[]]; [easy|].
        now apply nodup_In, in_map.
    + left. now rewrite map_map.
Qed.

End Sweep.
