(** * A checker that decides whether a tree is legal

    Glossary
      none_under          no split with large enough parts costs less than a bar, or as little
      check rules rows t  true exactly when the tree is legal

    Headline: check_correct.  A certificate applies certified or refuted, and runs check. *)

From Dtprob Require Export Legal.
From Dtprob Require Import Cost.
Local Open Scope lazy_bool_scope.

(** [forallb], but it stops at the first failure. *)
Fixpoint every {A} (p : A -> bool) (l : list A) : bool :=
  match l with [] => true | a :: rest => p a &&& every p rest end.

Definition at_least_0 (strictly : bool) (a : amount) : bool :=
  match sign a with Gt => true | Eq => negb strictly | Lt => false end.

(** [parts_of], but each row is asked once. *)
Definition routed q (n : nat) rows : list (list row) :=
  let answers := map (fun r => (Z.of_nat (answer q r), r)) rows in
  map (fun i => map snd (filter (fun a => fst a =? i) answers)) (map Z.of_nat (seq 0 n)).

Lemma routed_parts q n rows : routed q n rows = parts_of q n rows.
Proof.
  unfold routed. rewrite map_map. apply map_ext. intros i.
  induction rows as [|r rows IH]; [easy|]. cbn [map filter fst]. rewrite <- IH.
  destruct (Z.eqb_spec (Z.of_nat (answer q r)) (Z.of_nat i)), (Nat.eqb_spec (answer q r) i);
    easy || lia.
Qed.

Definition all_filled := every (fun part : list row => if part then false else true).

Lemma all_filled_true parts : all_filled parts = true <-> ~ In [] parts.
Proof. unfold all_filled. induction parts as [|[|] ? IH]; simpl; intuition easy. Qed.

Section Check.
Context (given : rules) (enclosure : bool -> positive -> Z).
Notation c := (impurity given).

Definition large (ss : list sums) : bool :=
  (2 <=? length (filter (fun s => reaches (min_leaf given) (how_many s) (how_heavy s)) ss))%nat.

Definition none_under (strictly : bool) rows (bar : amount) : bool :=
  let above := surely_above c enclosure rows bar in
  every (fun ss => above ss ||| negb (large ss) ||| at_least_0 strictly (minus (costs c ss) bar))
        (every_split given (probes_of c rows) rows).

(** The most that an allowed split may cost. *)
Definition highest rows : amount :=
  minus (cost c (sums_of (probes_of c rows) rows))
        (min_gain given * inject_Z (mass rows) + min_saving given, [])%Q.

Definition best rows (own : list (list row)) : bool :=
  let ss := map (sums_of (probes_of c rows)) own in
  large ss &&& at_least_0 false (minus (highest rows) (costs c ss)) &&& none_under false rows
    (costs c ss).

Definition pairwise {A B} (p : A -> B -> bool) :=
  fix go (bs : list B) (l : list A) : bool :=
    match bs, l with [], [] => true | b :: bs, a :: l => p a b &&& go bs l | _, _ => false end.

Fixpoint check_at (depth : Z) rows (t : tree) : bool :=
  match t with
  | Leaf claims =>
      existsb predicts claims &&& forallb (holds given rows) claims &&&
      (negb (may_split given depth rows) ||| none_under true rows (highest rows))
  | Branch claims q children =>
      let own := routed q (length children) rows in
      forallb (holds given rows) claims &&& may_split given depth rows &&&
      well_posed given q (length children) rows &&& all_filled own &&& best rows own &&&
      pairwise (check_at (depth + 1)) children own
  end.

(** ** It is right *)

Context (Encloses : encloses 16 enclosure).
Notation sums_for rows := (map (sums_of (probes_of c rows))).

Lemma every_true {A} (p : A -> bool) l : every p l = true <-> forall a, In a l -> p a = true.
Proof.
  rewrite <- forallb_forall. induction l; simpl; [|destruct (p _)]; easy.
Qed.

Lemma at_least_0_true strictly a b :
  at_least_0 strictly (minus a b) = true <->
    (if strictly then real b < real a else real b <= real a)%R.
Proof.
  unfold at_least_0. pose proof (sign_correct (minus a b)) as Sign. rewrite real_minus in Sign.
  destruct (sign _), strictly; simpl in *; split; easy || lra.
Qed.

Lemma none_under_true strictly rows bar : none_under strictly rows bar = true <->
  forall parts, split given rows parts -> large (sums_for rows parts) = true ->
    let x := real (costs c (sums_for rows parts)) in
      (if strictly then real bar < x else real bar <= x)%R.
Proof.
  unfold none_under. rewrite every_true. setoid_rewrite every_split_correct. split.
  - intros All parts Split Large. specialize (All _ (ex_intro _ parts (conj Split eq_refl))).
    rewrite Large in All. destruct (surely_above _ _ _ _ _) eqn:Above; [|now apply at_least_0_true].
    apply surely_above_sound in Above; [destruct strictly; cbv zeta; lra | easy].
  - intros All ss (parts & Split & ->). specialize (All _ Split).
    destruct (surely_above _ _ _ _ _), (large _); try easy. now apply at_least_0_true, All.
Qed.

Lemma allowed_iff rows parts : divides rows parts -> allowed given rows parts <->
  large (sums_for rows parts) =
    true /\ (real (costs c (sums_for rows parts)) <= real (highest rows))%R.
Proof.
  intros Divides. unfold allowed, large, highest.
  rewrite Nat.leb_le, real_minus, real_rational, saving_from_sums by easy.
  replace (length (filter _ (map _ parts))) with
    (length (filter (fun p => reaches (min_leaf given) (count p) (mass p)) parts));
      [intuition lra|].
  clear. induction parts as [|p parts IH]; [easy|]. cbn [map filter sums_of how_many how_heavy].
  destruct (reaches _ _ _); cbn [length]; congruence.
Qed.

Lemma stop_true rows : none_under true rows (highest rows) = true <->
  forall parts, split given rows parts -> ~ allowed given rows parts.
Proof.
  rewrite none_under_true. split; intros All parts Split; specialize (All _ Split);
    rewrite allowed_iff in * by (eapply split_divides; eassumption).
  - intros [?%All ?]. cbv zeta in *. lra.
  - intros. apply Rnot_le_lt. auto.
Qed.

Lemma best_true rows own : divides rows own -> best rows own = true <->
  allowed given rows own /\ forall parts, split given rows parts -> allowed given rows parts ->
    (saving given rows parts <= saving given rows own)%R.
Proof.
  intros Own. unfold best. cbv zeta. rewrite <- !andb_lazy_alt, !andb_true_iff.
  rewrite at_least_0_true, none_under_true, allowed_iff by easy. cbv zeta.
  split; intros [[Large Pays] All]; (split; [easy|]); intros parts Split; specialize (All _ Split);
    apply split_divides in Split; rewrite allowed_iff, !saving_from_sums in * by easy.
  - intros [?%All _]. lra.
  - intros. apply Rnot_lt_le. intros ?. lapply All; [lra | split; [easy | lra]].
Qed.

Lemma well_posed_divides q n rows :
  well_posed given q n rows = true -> divides rows (parts_of q n rows).
Proof.
  intros [_ Placed]%andb_prop. rewrite forallb_forall in Placed.
  apply (keys_divide (fun i r => answer q r =? i)%nat (answer q));
    [intros; apply Nat.eqb_eq | apply seq_NoDup|].
  intros r ?%Placed%Nat.ltb_lt. apply in_seq. lia.
Qed.

Lemma check_at_true : forall t depth rows, check_at depth rows t = true <->
  legal_at given depth rows t.
Proof.
  fix IH 1. intros [claims|claims q children] depth rows; cbn [check_at].
  - clear IH. rewrite <- !andb_lazy_alt, !andb_true_iff. split.
    + intros [[] Stop]. constructor; [easy..|]. intros May. rewrite May in Stop.
      now apply stop_true.
    + inversion_clear 1 as [? ? ? Stop|]. split; [easy|]. destruct (may_split _ _ _); [|easy].
      now apply stop_true, Stop.
  - assert (Below : forall own, pairwise (check_at (depth + 1)) children own = true <->
                                Forall2 (legal_at given (depth + 1)) own children).
    { induction children as [|child children Rest]; intros [|part own]; cbn [pairwise];
        try (split; [easy || constructor | easy || inversion 1]; fail).
      rewrite <- andb_lazy_alt, andb_true_iff. pose proof (IH child (depth + 1) part). clear IH.
      specialize (Rest own). split; [constructor | inversion_clear 1]; tauto. }
    clear IH. rewrite <- !andb_lazy_alt, !andb_true_iff, Below, all_filled_true, routed_parts.
    split.
    + intros [[[[[? ?] Posed] ?] Best] ?].
      apply best_true in Best as []; [|now apply well_posed_divides].
      now constructor.
    + inversion_clear 1. repeat split; try easy.
      apply best_true; [now apply well_posed_divides | easy].
Qed.

End Check.

(** The table of logarithms has at most an entry for each unit of weight, and 64 for each row. *)
Definition check (given : rules) rows (t : tree) : bool :=
  let size := match impurity given with
              | Entropy => Z.min 8192 (Z.min (mass rows) (64 * count rows))
              | _ => 0
              end in
  check_at given (tabulated (Z.to_nat size)) 0 rows t.

Theorem check_correct given rows t : check given rows t = true <-> legal given rows t.
Proof. apply check_at_true, tabulated_encloses. Qed.

(** The tree's own split, which [legal] only compares with the others, is one of them. *)
Theorem two_way_question_is_a_split given q n rows :
  nth_error (kinds given) (feature q) <> Some ByValue -> well_posed given q n rows = true ->
  split given rows (parts_of q n rows).
Proof.
  intros TwoWay [Kind Placed]%andb_prop. rewrite forallb_forall in Placed.
  assert (Halves : forall left, n = 2%nat -> (forall r, (answer q r =? 0)%nat = left r) ->
    parts_of q n rows = halves left rows).
  { intros left -> Left. unfold parts_of, halves. cbn [seq map]. f_equal; [now apply filter_ext|].
    f_equal. apply filter_ext_in. intros r Two%Placed. rewrite <- Left.
    now destruct (answer q r) as [|[|]]. }
  destruct (nth_error _ _) as [[]|] eqn:Feature, (asks q) as [t|groups] eqn:Test; try easy;
    apply Nat.eqb_eq in Kind.
  - rewrite (Halves (below (feature q) (IZR t) (otherwise q =? 0)%nat)); [now constructor | easy|].
    intros r. unfold answer, below. rewrite Test. destruct (value _ r) as [x|]; [|easy].
    destruct Rle_dec, (Z.leb_spec x t) as [?%IZR_le|?%IZR_lt]; easy || lra.
  - set (left v := (match v with Some x => group_of x groups 0 (otherwise q) | _ => otherwise q end
                    =? 0)%nat).
    rewrite (Halves (fun r => left (value (feature q) r))); [now constructor | easy|].
    intros r. unfold answer. now rewrite Test.
Qed.

Theorem certified given rows t : check given rows t = true -> legal given rows t.
Proof. apply check_correct. Qed.

Theorem refuted given rows t : check given rows t = false -> ~ legal given rows t.
Proof. rewrite <- check_correct. now intros ->. Qed.
