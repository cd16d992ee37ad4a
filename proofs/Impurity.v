(** * Gini impurity and squared error

    Glossary
      gini c             1 - sum of p^2, where p runs over the counts divided by their total
      gini_index T       the Gini impurities of the groups, weighted by their sizes
      mean ys            the mean of a list of real targets
      squared_error ys   the sum of squared distances from that mean

    Headlines: gini_bounds, gini_two_classes, split_never_raises_gini,
    split_never_raises_squared_error. *)

From Dtprob Require Export Entropy.

Definition gini (c : counts) : R := 1 - sum (fun n => share n (total c) ^ 2) c.

Definition gini_index (T : table) : R :=
  sum (fun group => share (total group) (size T) * gini group) T.

Definition mean (ys : list R) : R := sum (fun y => y) ys / INR (length ys).

Definition squared_error (ys : list R) : R := sum (fun y => (y - mean ys) ^ 2) ys.

(** ** Gini *)

(** Draw a row, and guess its class in proportion to the counts: Gini is the chance of a miss. *)
Theorem gini_is_error_of_guessing c : (0 < total c)%nat ->
  gini c = sum (fun n => share n (total c) * (1 - share n (total c))) c.
Proof.
  intros Pos. unfold gini. rewrite <- (share_all _ Pos) at 1. rewrite <- sum_shares, <- sum_minus.
  apply sum_ext. intros. ring.
Qed.

Theorem gini_bounds c : (0 < total c)%nat -> 0 <= gini c <= 1 - 1 / INR (length c).
Proof.
  intros Pos. split.
  - rewrite gini_is_error_of_guessing by easy. apply sum_nonneg. intros n ?%in_le_total%share_le_1.
    apply Rmult_le_pos; [apply share_nonneg | lra].
  - pose proof (classes_pos c Pos). set (u := 1 / INR (length c)).
    apply Rplus_le_compat_l, Ropp_le_contravar.
    apply Rle_trans with (sum (fun n => share n (total c) * (2 * u) - u * u) c).
    + rewrite sum_minus, sum_scale, sum_shares, share_all, sum_const by easy.
      right. unfold u. field. lra.
    + apply sum_le. intros n _. pose proof (pow2_ge_0 (share n (total c) - u)). lra.
Qed.

Theorem gini_two_classes a b :
  (0 < a + b)%nat -> let p := share a (a + b) in gini [a; b] = 2 * p * (1 - p).
Proof.
  intros Pos%lt_0_INR. unfold gini, share. simpl. rewrite Nat.add_0_r, plus_INR in *. field. lra.
Qed.

(** For any p, with equality when p is the group's own distribution. *)
Lemma gini_tangent c K (p : nat -> R) : (length c <= K)%nat ->
  INR (total c) * gini c <=
  INR (total c) - sum (fun k => INR (count c k) * (2 * p k) - INR (total c) * p k ^ 2) (seq 0 K).
Proof.
  intros Le. unfold gini. rewrite <- (sum_by_class _ c K) by (rewrite ?share_0; easy || ring).
  rewrite Rmult_minus_distr_l, Rmult_1_r, Rmult_comm, <- sum_scale.
  apply Rplus_le_compat_l, Ropp_le_contravar, sum_le. intros k _.
  rewrite <- (share_times _ _ (count_le_total c k)).
  pose proof (pow2_ge_0 (share (count c k) (total c) - p k)). pose proof (pos_INR (total c)). nra.
Qed.

Theorem split_never_raises_gini T : (0 < size T)%nat -> gini_index T <= gini (class_totals T).
Proof.
  intros Pos%lt_0_INR. set (p := probability (class_totals T)). set (K := length (class_totals T)).
  apply Rle_trans with (sum (fun group => (INR (total group) -
    sum (fun k => INR (count group k) * (2 * p k) - INR (total group) * p k ^ 2) (seq 0 K))
    * / INR (size T)) T).
  - apply sum_le. intros group Tangent%group_length_le%(gini_tangent group K p).
    apply (Rmult_le_compat_r _ _ _ (inv_INR_nonneg (size T))) in Tangent. unfold share. lra.
  - rewrite sum_scale, sum_minus, sum_totals, sum_swap.
    rewrite (sum_ext _ (fun k => p k ^ 2 * INR (size T))).
    + rewrite sum_scale. unfold gini.
      rewrite <- (sum_by_class _ (class_totals T) K) by (rewrite ?share_0; easy || ring).
      right. unfold p, probability. field. lra.
    + intros k _. rewrite sum_minus, !sum_scale, sum_class, sum_totals.
      unfold p, probability, share. rewrite total_class_totals. field. lra.
Qed.

(** ** Squared error *)

Theorem mean_minimises_squared_error ys guess :
  squared_error ys <= sum (fun y => (y - guess) ^ 2) ys.
Proof.
  assert (Mean : sum (fun y => y) ys = INR (length ys) * mean ys).
  { destruct ys; [simpl; ring|]. unfold mean. field. now apply not_0_INR. }
  rewrite (sum_ext _ (fun y =>
    (y - mean ys) ^ 2 + (y * (2 * (mean ys - guess)) + (guess ^ 2 - mean ys ^ 2))))
    by (intros; ring).
  rewrite !sum_plus, sum_scale, sum_const, Mean. fold (squared_error ys).
  pose proof (Rmult_le_pos _ _ (pos_INR (length ys)) (pow2_ge_0 (mean ys - guess))). lra.
Qed.

Theorem split_never_raises_squared_error ys (groups : list (list R)) :
  Permutation ys (concat groups) -> sum squared_error groups <= squared_error ys.
Proof.
  intros P. unfold squared_error at 2. rewrite (sum_perm _ _ _ P), sum_concat.
  apply sum_le. auto using mean_minimises_squared_error.
Qed.
