(** * What textbooks say: conditions and counterexamples

    The claims that are simply true are proved in the other files.  Here are those about two
    classes, those that need a condition, and counterexamples to the rest.

    Glossary
      error_rate c   the share of rows that the majority label gets wrong
      n_leaves t     the number of leaves
      fits t rows    t classifies every row rightly *)

From Dtprob Require Import Growth Impurity Prune.

Definition error_rate (c : counts) : R := 1 - probability c (majority c).
Definition n_leaves (t : id3_tree) : nat := length (leaves t).
Definition fits (t : id3_tree) (rows : list row) : Prop := errors (classify t) rows = 0%nat.

(** ** Two classes *)

Theorem two_class_impurity_symmetric a b :
  entropy [a; b] = entropy [b; a] /\ gini [a; b] = gini [b; a].
Proof.
  split; [apply entropy_ignores_labels, perm_swap|].
  unfold gini. rewrite (total_perm _ _ (perm_swap b a [])). simpl. ring.
Qed.

Theorem two_class_impurity_zero_when_pure a :
  (0 < a)%nat -> entropy [a; 0%nat] = 0 /\ gini [a; 0%nat] = 0.
Proof.
  split; [apply entropy_zero_iff_pure; intros n; simpl; lia|].
  rewrite gini_two_classes, Nat.add_0_r, share_all by lia. ring.
Qed.

Theorem two_class_entropy_greatest_at_half a b :
  (0 < a + b)%nat -> entropy [a; b] <= 1 /\ (entropy [a; b] = 1 <-> a = b).
Proof.
  intros. rewrite <- log2_2. change 2 with (INR (length [a; b])).
  split; [apply entropy_le_log; simpl; lia|]. rewrite entropy_log_iff_uniform by (simpl; lia).
  split; [intros Uniform; apply Uniform; simpl; auto | intros -> n m; simpl; lia].
Qed.

Theorem two_class_gini_greatest_at_half a b :
  (0 < a + b)%nat -> gini [a; b] <= 1 / 2 /\ (gini [a; b] = 1 / 2 <-> a = b).
Proof.
  intros Pos. rewrite gini_two_classes by easy.
  pose proof (share_times a (a + b) (Nat.le_add_r _ _)) as E.
  apply lt_0_INR in Pos. rewrite plus_INR in *. set (p := share a (a + b)) in *.
  pose proof (pow2_ge_0 (p - 1 / 2)). split; [lra|].
  split; [intros; apply INR_eq | intros <-]; assert (Half : p = 1 / 2)
    by nra; rewrite Half in *; lra.
Qed.

Lemma gini_from_error_rate a b : (0 < a + b)%nat ->
  let e := error_rate [a; b] in gini [a; b] = 2 * e * (1 - e) /\ e <= 1 / 2.
Proof.
  intros Pos. rewrite gini_two_classes by easy. unfold error_rate, probability, majority. simpl.
  rewrite Nat.add_0_r. pose proof (sum_shares [a; b] (a + b)) as One. simpl in One.
  rewrite Nat.add_0_r, share_all in One by easy. pose proof (inv_INR_nonneg (a + b)).
  destruct (Nat.ltb_spec (count [a; b] 0) (count [a; b] 1)) as [Le%Nat.lt_le_incl%le_INR|Le%le_INR];
    unfold count, share in *; simpl in *; split; nra.
Qed.

Theorem two_class_gini_orders_error a b c d : (0 < a + b)%nat -> (0 < c + d)%nat ->
  gini [a; b] < gini [c; d] <-> error_rate [a; b] < error_rate [c; d].
Proof. intros [-> ?]%gini_from_error_rate [-> ?]%gini_from_error_rate. split; nra. Qed.

(** ** True only under a condition *)

Theorem uniform_entropy_grows_with_values c d :
  uniform c -> uniform d -> (0 < total c)%nat -> (0 < total d)%nat ->
  (length c < length d)%nat -> entropy c < entropy d.
Proof.
  intros Hc Hd ? ? ?. apply entropy_log_iff_uniform in Hc as ->, Hd as ->; try easy.
  apply log2_lt; auto using classes_pos, lt_INR.
Qed.

Example more_values_less_entropy : entropy [5; 1; 1; 1]%nat < entropy [3; 3; 2]%nat.
Proof.
  rewrite !entropy_eq. apply Rmult_lt_compat_r; [simpl; lra|].
  apply Rplus_lt_compat_l, Ropp_lt_contravar. rewrite <- !log_powers. now apply logZ_lt.
Qed.

Example more_values_less_gain : gain [[1; 1]; [1; 0]; [1; 0]]%nat < gain [[3; 0]; [0; 1]]%nat.
Proof. exact (compare_gain_correct [[1; 1]; [1; 0]; [1; 0]]%nat [[3; 0]; [0; 1]]%nat eq_refl). Qed.

Theorem equal_gain_favours_lower_split_information T U :
  0 < gain T -> gain T = gain U -> split_information T < split_information U ->
  gain_ratio U < gain_ratio T.
Proof.
  intros Pos Same Lt. unfold gain_ratio. rewrite <- Same.
  pose proof (gain_bounds T). pose proof (Rmin_r (class_entropy T) (split_information T)).
  apply Rmult_lt_compat_l, Rinv_lt_contravar; nra.
Qed.

(** In base b, the split information of an identifier is its value in bits divided by log2 b. *)
Theorem identifier_penalty_exceeds_1_iff T base : identifier T -> (0 < size T)%nat -> 1 < base ->
  1 < split_information T / log2 base <-> base < INR (size T).
Proof.
  intros Id Pos Base. rewrite identifier_split_information by easy. apply lt_0_INR in Pos.
  assert (0 < log2 base) by (rewrite <- log2_1; apply log2_lt; lra).
  assert (log2 (INR (size T)) / log2 base * log2 base = log2 (INR (size T))) by (field; lra).
  split; [intros ?; apply Rnot_le_lt; intros ?%log2_le | intros ?%log2_lt]; nra.
Qed.

Example gini_is_not_majority_error : gini [2; 1]%nat = 4 / 9 /\ error_rate [2; 1]%nat = 1 / 3.
Proof. unfold gini, error_rate, probability, share. simpl. split; field. Qed.

Example lower_gini_higher_error :
  gini [1; 1]%nat = 0.5 /\ error_rate [1; 1]%nat = 0.5 /\
  gini [3; 1; 1]%nat = 0.56 /\ error_rate [3; 1; 1]%nat = 0.4.
Proof. unfold gini, error_rate, probability, share. simpl. repeat split; lra. Qed.

(** ** Gain ratio does not cure the bias towards identifiers

    The feature is a, a, b and the classes are 0, 1, 0. *)

Example identifier_wins_on_gain_ratio :
  gain_ratio [[1; 1]; [1; 0]]%nat < gain_ratio [[1; 0]; [0; 1]; [1; 0]]%nat.
Proof.
  assert (L : 4 / 3 < logZ 3 < 2).
  { pose proof (proj1 (logZ_lt (2 ^ 4) (3 ^ 3) eq_refl eq_refl) eq_refl) as Low.
    pose proof (proj1 (logZ_lt 3 (2 ^ 2) eq_refl eq_refl) eq_refl) as High.
    rewrite !logZ_pow, log2_2 in * by easy. lra. }
  assert (N2 : nlogn 2 = 2) by (unfold nlogn; rewrite INR_IZR_INZ; simpl; rewrite log2_2; ring).
  assert (N3 : nlogn 3 = 3 * logZ 3) by (unfold nlogn; now rewrite INR_IZR_INZ).
  unfold gain_ratio, split_information. rewrite !gain_eq, !entropy_eq. unfold total_entropy. simpl.
  rewrite nlogn_0, nlogn_1, N2, N3.
  apply Rlt_trans with (1 / 2); apply Rminus_gt_0_lt; field_simplify; try lra;
    apply Rdiv_lt_0_compat; lra.
Qed.

(** ** Trees *)

Open Scope nat_scope.

(** The point 11 lies in the "otherwise" cell of a branch, and so in no leaf. *)
Example leaves_alone_leave_a_gap :
  let t := id3 0 [([0; 0], 0); ([0; 1], 0); ([1; 0], 1); ([1; 2], 0)] in
  filter (fun cell => contains value cell [1; 1]) (cells t)
    = [([Is 0 1; IsNoneOf 1 [0; 2]], [1; 1])].
Proof. reflexivity. Qed.

Definition xor : list row := [([0; 0], 0); ([0; 1], 1); ([1; 0], 1); ([1; 1], 0)].

Theorem xor_needs_threshold_0 :
  fits (id3 0 xor) xor /\
  forall min_gain, (0 < min_gain)%Q ->
    n_leaves (id3 min_gain xor) = 1 /\ errors (classify (id3 min_gain xor)) xor = 2.
Proof.
  split; [easy|]. intros min_gain Pos%Qlt_Rlt.
  assert (Below : gain_below (table_of (value 0) xor) min_gain = true).
  { apply gain_below_correct; [vm_compute; lia|].
    rewrite (proj2 (gain_zero_iff_independent _)); [unfold Q2R in Pos at 1; simpl in Pos; lra|].
    intros group k [<-|[<-|[]]]; now destruct k as [|[|[|]]]. }
  assert (Stop : choose min_gain xor = None).
  { unfold choose. change (first_best _ _) with (Some 0). cbv beta iota. now rewrite Below. }
  unfold id3. change (length xor) with 4. cbn [grow]. now rewrite Stop.
Qed.

(** ID3 needs four leaves where three will do: ask for feature 0, and then for feature 1. *)
Example greedy_is_not_smallest :
  let rows := [([0; 0], 0); ([0; 1], 0); ([1; 2], 0); ([1; 3], 1)] in
  let small :=
    Branch [3; 1] 0 [(0, Leaf [2]); (1, Branch [1; 1] 1 [(2, Leaf [1]); (3, Leaf [0; 1])])] in
  n_leaves (id3 0 rows) = 4 /\ n_leaves small = 3 /\ fits small rows.
Proof. now vm_compute. Qed.

Example greedy_is_not_smallest_on_bits :
  let rows := [([0; 0; 0], 0); ([0; 0; 0], 0); ([0; 0; 1], 0); ([0; 1; 1], 1); ([1; 0; 1], 1)] in
  let small :=
    Branch [3; 2] 0 [(0, Branch [3; 1] 1 [(0, Leaf [3]); (1, Leaf [0; 1])]); (1, Leaf [0; 1])] in
  n_leaves (id3 0 rows) = 4 /\ n_leaves small = 3 /\ fits small rows.
Proof. now vm_compute. Qed.
