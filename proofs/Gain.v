(** * Information gain

    Y is the class and A the feature whose values are the groups of the table T.

    Glossary
      class_entropy T         H(Y)
      split_information T     H(A)
      joint_entropy T         H(A, Y)
      conditional_entropy T   H(Y | A): the entropies of the groups, weighted by their sizes
      gain T                  H(Y) - H(Y | A)
      gain_ratio T            gain / H(A)
      mutual_information T    the divergence of P(A, Y) from P(A) P(Y); it mentions no entropy
      independent T           P(a, y) = P(a) P(y) in every cell, multiplied out into whole numbers
      refines fine coarse     each group of coarse is the sum of some groups of fine, each used once
      identifier T            no two rows share a value: no group has more than one row

    Headlines: chain_rule, gain_is_mutual_information, gain_bounds, gain_zero_iff_independent,
    refinement_never_lowers_gain, the three identifier theorems, gain_ratio_bounds. *)

From Dtprob Require Export Entropy.

Definition class_entropy (T : table) : R := entropy (class_totals T).
Definition split_information (T : table) : R := entropy (value_totals T).
Definition joint_entropy (T : table) : R := entropy (concat T).

Definition conditional_entropy (T : table) : R :=
  sum (fun group => share (total group) (size T) * entropy group) T.

Definition gain (T : table) : R := class_entropy T - conditional_entropy T.
Definition gain_ratio (T : table) : R := gain T / split_information T.

Definition classes (T : table) : list nat := seq 0 (length (class_totals T)).

Definition joint (T : table) '((group, k) : counts * nat) : R := share (count group k) (size T).

Definition product_of_margins (T : table) '((group, k) : counts * nat) : R :=
  share (total group) (size T) * share (count (class_totals T) k) (size T).

Definition mutual_information (T : table) : R :=
  kl (joint T) (product_of_margins T) (list_prod T (classes T)).

Definition independent (T : table) : Prop :=
  forall group k, In group T ->
    (count group k * size T = total group * count (class_totals T) k)%nat.

Definition refines (fine coarse : table) : Prop :=
  exists parts : list table, Permutation fine (concat parts) /\ coarse = map class_totals parts.

Definition identifier (T : table) : Prop := forall group, In group T -> (total group <= 1)%nat.

(** ** Everything in terms of n log n *)

Lemma conditional_entropy_eq T : conditional_entropy T = sum total_entropy T / INR (size T).
Proof.
  unfold Rdiv. rewrite <- sum_scale. apply sum_ext. intros.
  rewrite total_entropy_eq. unfold share. lra.
Qed.

Lemma sum_total_entropy T :
  sum total_entropy T = sum nlogn (value_totals T) - sum nlogn (concat T).
Proof. unfold total_entropy, value_totals. now rewrite sum_minus, sum_map, sum_concat. Qed.

Lemma gain_eq T : gain T = (total_entropy (class_totals T) - sum total_entropy T) / INR (size T).
Proof.
  unfold gain, class_entropy. rewrite entropy_eq, conditional_entropy_eq, total_class_totals. lra.
Qed.

Theorem chain_rule T : joint_entropy T = split_information T + conditional_entropy T.
Proof.
  unfold joint_entropy, split_information.
  rewrite !entropy_eq, conditional_entropy_eq, sum_total_entropy. unfold total_entropy.
  rewrite total_concat. fold (size T). lra.
Qed.

(** ** Gain is mutual information *)

Lemma sum_group (f : nat -> R) T group :
  f 0%nat = 0 -> In group T -> sum (fun k => f (count group k)) (classes T) = sum f group.
Proof. intros. apply sum_by_class; auto using group_length_le. Qed.

Lemma cell_bounds T group k : In group T ->
  (count group k <= total group <= size T /\
   count group k <= count (class_totals T) k <= size T)%nat.
Proof.
  intros. repeat split; auto using count_le_total, group_total_le, group_count_le.
  rewrite <- total_class_totals. apply count_le_total.
Qed.

Lemma mutual_information_term T group k : In group T ->
  joint T (group, k) * log2 (joint T (group, k) / product_of_margins T (group, k)) =
  (nlogn (count group k) + INR (count group k) * (log2 (INR (size T)) - log2 (INR (total group)))
   - INR (count group k) * log2 (INR (count (class_totals T) k))) * / INR (size T).
Proof.
  intros Bounds%(cell_bounds T group k). simpl.
  destruct (count group k); [rewrite share_0, nlogn_0; simpl; ring|].
  rewrite log2_div, log2_mult, !log2_share; try lia; try (apply share_pos; lia).
  - unfold share, nlogn. lra.
  - apply Rmult_lt_0_compat; apply share_pos; lia.
Qed.

Theorem gain_is_mutual_information T : gain T = mutual_information T.
Proof.
  unfold mutual_information, kl. rewrite sum_pairs.
  rewrite (sum_ext _ (fun group =>
    (INR (total group) * log2 (INR (size T)) - total_entropy group
     - sum (fun k => INR (count group k) * log2 (INR (count (class_totals T) k))) (classes T))
    * / INR (size T))).
  - rewrite sum_scale, !sum_minus, sum_scale, sum_totals, sum_swap.
    rewrite (sum_ext _ (fun k => nlogn (count (class_totals T) k)) (classes T))
      by (intros; now rewrite sum_scale, sum_class).
    unfold classes. rewrite sum_by_class, gain_eq by auto using nlogn_0.
    unfold total_entropy at 1. rewrite total_class_totals. unfold nlogn at 1. lra.
  - intros group Hg. rewrite (sum_ext _ _ _ (fun k _ => mutual_information_term T group k Hg)).
    rewrite sum_scale, sum_minus, sum_plus, sum_scale, !sum_group, sum_counts by auto using nlogn_0.
    unfold total_entropy. unfold nlogn at 2. lra.
Qed.

(** ** Bounds, and independence *)

Lemma mutual_information_gibbs T :
  0 <= mutual_information T /\
  (mutual_information T = 0 <->
   forall cell, In cell (list_prod T (classes T)) -> joint T cell = product_of_margins T cell).
Proof.
  apply gibbs.
  - intros [group k] [Bounds%(cell_bounds T group k) _]%in_prod_iff. simpl.
    repeat split; auto using share_nonneg, Rmult_le_pos.
    destruct (count group k); [rewrite share_0; lra|].
    intros _. apply Rmult_lt_0_compat; apply share_pos; lia.
  - rewrite !sum_pairs. apply sum_le. intros group Hg. simpl.
    rewrite (sum_group (fun n => share n (size T))), sum_shares by auto using share_0.
    rewrite (sum_ext _ _ _ (fun k _ => Rmult_comm _ _)), sum_scale. unfold classes.
    rewrite (sum_by_class (fun n => share n (size T))), sum_shares by auto using share_0.
    rewrite total_class_totals.
    pose proof (share_le_1 _ _ (le_n (size T))). pose proof (share_nonneg (total group) (size T)).
    nra.
Qed.

Theorem gain_nonneg T : 0 <= gain T.
Proof. rewrite gain_is_mutual_information. apply mutual_information_gibbs. Qed.

Lemma independent_cell T group k : In group T ->
  joint T (group, k) = product_of_margins T (group, k) <->
  (count group k * size T = total group * count (class_totals T) k)%nat.
Proof.
  intros Bounds%(cell_bounds T group k). simpl.
  destruct (Nat.eq_dec (size T) 0) as [E|Ne%not_0_INR].
  - rewrite E, !share_of_0. split; [nia | intros; ring].
  - split; intros E.
    + apply INR_eq. rewrite !mult_INR, <- (share_times (count group k) (size T)), E by lia.
      unfold share. now field.
    + apply (f_equal INR) in E. rewrite !mult_INR in E. unfold share.
      apply (Rmult_eq_reg_r (INR (size T) * INR (size T))); [|auto with real].
      field_simplify; [lra | easy..].
Qed.

Theorem gain_zero_iff_independent T : gain T = 0 <-> independent T.
Proof.
  rewrite gain_is_mutual_information, (proj2 (mutual_information_gibbs T)). split.
  - intros E group k Hg. destruct (le_lt_dec (length (class_totals T)) k).
    + pose proof (group_length_le _ _ Hg). unfold count. rewrite !nth_overflow; lia.
    + apply independent_cell, E, in_prod, in_seq; auto. lia.
  - intros E [group k] [Hg _]%in_prod_iff. apply independent_cell; auto.
Qed.

Lemma conditional_entropy_nonneg T : 0 <= conditional_entropy T.
Proof. apply sum_nonneg. auto using Rmult_le_pos, share_nonneg, entropy_nonneg. Qed.

Lemma nlogn_add n m : nlogn n + nlogn m <= nlogn (n + m).
Proof.
  pose proof (Rmult_le_pos _ _ (pos_INR (total [n; m])) (entropy_nonneg [n; m])) as Pos.
  rewrite <- total_entropy_eq in Pos. unfold total_entropy in Pos. simpl in Pos.
  rewrite Nat.add_0_r in Pos. lra.
Qed.

Lemma sum_nlogn_add c d : sum nlogn c + sum nlogn d <= sum nlogn (add c d).
Proof.
  revert d. induction c as [|n c IH]; intros [|m d]; simpl; try lra.
  specialize (IH d). pose proof (nlogn_add n m). lra.
Qed.

Lemma class_entropy_le_joint T : class_entropy T <= joint_entropy T.
Proof.
  unfold class_entropy, joint_entropy. rewrite !entropy_eq. unfold total_entropy.
  rewrite total_concat, total_class_totals. apply Rmult_le_compat_r; [apply inv_INR_nonneg|].
  enough (sum nlogn (concat T) <= sum nlogn (class_totals T)) by lra.
  induction T as [|group T IH]; simpl; [lra|].
  rewrite sum_app. pose proof (sum_nlogn_add group (class_totals T)). lra.
Qed.

Theorem gain_bounds T : 0 <= gain T <= Rmin (class_entropy T) (split_information T).
Proof.
  split; [apply gain_nonneg|]. unfold gain.
  pose proof (conditional_entropy_nonneg T). pose proof (class_entropy_le_joint T).
  pose proof (chain_rule T). apply Rmin_glb; lra.
Qed.

Theorem gain_ratio_bounds T : 0 < split_information T -> 0 <= gain_ratio T <= 1.
Proof.
  intros Pos. pose proof (gain_bounds T).
  pose proof (Rmin_r (class_entropy T) (split_information T)).
  assert (gain_ratio T * split_information T = gain T) by (unfold gain_ratio; field; lra). nra.
Qed.

(** ** Refinement *)

Lemma pooling_raises_entropy T : sum total_entropy T <= total_entropy (class_totals T).
Proof.
  rewrite total_entropy_eq, total_class_totals.
  replace (sum total_entropy T) with (INR (size T) * conditional_entropy T).
  - apply Rmult_le_compat_l; [apply pos_INR|].
    pose proof (gain_nonneg T). unfold gain, class_entropy in *. lra.
  - unfold conditional_entropy. rewrite Rmult_comm, <- sum_scale. apply sum_ext. intros group Hg.
    rewrite total_entropy_eq, <- (share_times _ _ (group_total_le _ _ Hg)). ring.
Qed.

Theorem refinement_never_lowers_gain fine coarse : refines fine coarse -> gain coarse <= gain fine.
Proof.
  intros (parts & P & ->). rewrite !gain_eq, <- !total_class_totals.
  rewrite (class_totals_perm _ _ P), (sum_perm _ _ _ P), class_totals_concat, sum_concat, sum_map.
  apply Rmult_le_compat_r; [apply inv_INR_nonneg|].
  apply Rplus_le_compat_l, Ropp_le_contravar, sum_le. auto using pooling_raises_entropy.
Qed.

(** ** Pure groups, and identifiers *)

Lemma pure_groups_conditional_entropy T :
  (forall group, In group T -> pure group) -> conditional_entropy T = 0.
Proof. intros Pure. apply sum_zero. intros group ->%Pure%entropy_zero_iff_pure. ring. Qed.

(** Two features of the same rows have the same class totals. *)
Theorem pure_groups_gain_maximal T other :
  (forall group, In group T -> pure group) -> class_totals other = class_totals T ->
  gain other <= gain T.
Proof.
  intros Zero%pure_groups_conditional_entropy Same. unfold gain, class_entropy. rewrite Same, Zero.
  pose proof (conditional_entropy_nonneg other). lra.
Qed.

Lemma identifier_pure T : identifier T -> forall group, In group T -> pure group.
Proof. intros Id group ?%Id n ?%in_le_total. lia. Qed.

Theorem identifier_conditional_entropy T : identifier T -> conditional_entropy T = 0.
Proof. intros. now apply pure_groups_conditional_entropy, identifier_pure. Qed.

Theorem identifier_gain_maximal T other :
  identifier T -> class_totals other = class_totals T -> gain other <= gain T.
Proof. intros Id. now apply pure_groups_gain_maximal, identifier_pure. Qed.

Theorem identifier_split_information T :
  identifier T -> (0 < size T)%nat -> split_information T = log2 (INR (size T)).
Proof.
  intros Id Pos. unfold split_information. rewrite entropy_eq. unfold total_entropy.
  fold (size T). rewrite sum_zero.
  - unfold nlogn. field. apply not_0_INR. lia.
  - intros n (group & <- & Le%Id)%in_map_iff.
    destruct (total group) as [|[|]]; [apply nlogn_0 | apply nlogn_1 | lia].
Qed.
