(** * Gain, adjusted for chance

    Glossary
      shuffles l             every order of a list, with repeats: n! of them
      expected_gain f rows   the mean gain of the feature f over all shuffles of the classes
      adjusted_gain f rows   its gain less that

    Headline: identifier_adjusted_gain_zero. *)

From Dtprob Require Export Rows.

Fixpoint insertions {A} (a : A) (l : list A) : list (list A) :=
  (a :: l) :: match l with [] => [] | b :: rest => map (cons b) (insertions a rest) end.

Fixpoint shuffles {A} (l : list A) : list (list A) :=
  match l with [] => [[]] | a :: rest => flat_map (insertions a) (shuffles rest) end.

Definition expected_gain {X} (f : X -> nat) (rows : list (X * nat)) : R :=
  let all := shuffles (map snd rows) in
  sum (fun classes => gain (table_of f (combine (map fst rows) classes))) all / INR (length all).

Definition adjusted_gain {X} (f : X -> nat) rows : R :=
  gain (table_of f rows) - expected_gain f rows.

Lemma in_insertions {A} (a : A) l m : In m (insertions a l) <-> Add a l m.
Proof.
  split; [|induction 1 as [[|]|]; simpl; auto using in_map].
  revert m. induction l as [|b l IH]; intros m [<-|Hin]; try constructor; [easy|].
  apply in_map_iff in Hin as (? & <- & ?). constructor. auto.
Qed.

Theorem shuffles_are_the_permutations {A} (l m : list A) : In m (shuffles l) <-> Permutation l m.
Proof.
  revert m. induction l as [|a l IH]; intros m; cbn [shuffles].
  { split; [now intros [<-|[]] | intros ->%Permutation_nil; now left]. }
  rewrite in_flat_map. setoid_rewrite in_insertions. setoid_rewrite IH. split.
  - intros (rest & -> & ?). now apply Permutation_Add.
  - intros P. destruct (Add_inv a m) as [rest Added]; [rewrite <- P; now left|].
    exists rest. split; [|easy]. apply (Permutation_cons_inv (a := a)).
    now rewrite (Permutation_Add Added).
Qed.

Lemma identifier_gain {X} (f : X -> nat) rows : NoDup (map f (map fst rows)) ->
  gain (table_of f rows) = entropy (class_totals (map one_row_of (map snd rows))).
Proof.
  rewrite !map_map. intros Zero%distinct_values_identifier%identifier_conditional_entropy.
  unfold gain, class_entropy. rewrite Zero, table_of_class_totals. apply Rminus_0_r.
Qed.

Lemma split_combine_maps {A B} (l : list A) : forall m : list B, length l = length m ->
  map fst (combine l m) = l /\ map snd (combine l m) = m.
Proof.
  induction l as [|a l IH]; intros [|b m] [=]; [easy|]. simpl. now destruct (IH m) as [-> ->].
Qed.

Theorem identifier_adjusted_gain_zero {X} (f : X -> nat) rows :
  NoDup (map f (map fst rows)) -> adjusted_gain f rows = 0.
Proof.
  intros Distinct. unfold adjusted_gain, expected_gain.
  rewrite (sum_ext _ (fun _ => gain (table_of f rows))).
  - rewrite sum_const. field. apply not_0_INR. intros E%length_zero_iff_nil.
    apply (@in_nil _ (map snd rows)). rewrite <- E. now apply shuffles_are_the_permutations.
  - intros shuffled P%shuffles_are_the_permutations.
    destruct (split_combine_maps (map fst rows) shuffled) as [Points Classes];
      [now rewrite <- P, !map_length|].
    rewrite !identifier_gain, Classes by now rewrite ?Points.
    f_equal. now apply class_totals_perm, Permutation_map.
Qed.
