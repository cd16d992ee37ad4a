(** * Comparing gains with integers alone

    n log n is the logarithm of n^n.  So for a table of N rows, 2^(N * gain) is a quotient of
    products of such powers, and gains can be compared exactly by multiplying out.

    Glossary
      powers c                  the product of n^n over the counts
      compare_gain T U          Lt, Eq or Gt, for two features of the same rows
      gain_below T threshold    whether the gain is strictly below a rational number

    Headlines: compare_gain_correct, gain_below_correct. *)

From Coq Require Export ZArith QArith Qreals.
From Dtprob Require Export Gain.
Open Scope R_scope.

Fixpoint powers (c : counts) : Z :=
  match c with [] => 1 | n :: rest => Z.of_nat n ^ Z.of_nat n * powers rest end.

Definition compare_gain (T U : table) : comparison :=
  (powers (concat T) * powers (value_totals U) ?= powers (concat U) * powers (value_totals T))%Z.

Definition gain_below (T : table) (threshold : Q) : bool :=
  match threshold with
  | Zpos p # q =>
      (powers (size T :: concat T) ^ Zpos q
       <? powers (class_totals T ++ value_totals T) ^ Zpos q * 2 ^ (Zpos p * Z.of_nat (size T)))%Z
  | _ => false
  end.

(** ** Logarithms of integers *)

Notation logZ z := (log2 (IZR z)).

Lemma logZ_mult a b : (0 < a)%Z -> (0 < b)%Z -> logZ (a * b) = logZ a + logZ b.
Proof. intros. rewrite mult_IZR. apply log2_mult; now apply IZR_lt. Qed.

Lemma logZ_pow a n : (0 < a)%Z -> (0 <= n)%Z -> logZ (a ^ n) = IZR n * logZ a.
Proof.
  intros ? (m & ->)%IZN. rewrite <- pow_IZR, <- INR_IZR_INZ. now apply log2_pow, IZR_lt.
Qed.

Lemma logZ_lt a b : (0 < a)%Z -> (0 < b)%Z -> (a < b)%Z <-> logZ a < logZ b.
Proof.
  intros Ha%IZR_lt Hb%IZR_lt. split; [auto using log2_lt, IZR_lt|].
  intros Lt. apply lt_IZR, Rnot_le_lt. intros ?%log2_le; lra.
Qed.

Lemma self_power_pos n : (0 < Z.of_nat n ^ Z.of_nat n)%Z.
Proof. destruct n; [easy | apply Z.pow_pos_nonneg; lia]. Qed.

Lemma powers_pos c : (0 < powers c)%Z.
Proof. induction c; [easy | apply Z.mul_pos_pos; auto using self_power_pos]. Qed.

Lemma log_powers c : logZ (powers c) = sum nlogn c.
Proof.
  induction c as [|n c IH]; simpl; [apply log2_1|].
  rewrite logZ_mult, IH by auto using powers_pos, self_power_pos. f_equal.
  destruct n; [rewrite nlogn_0; apply log2_1|]. now rewrite logZ_pow, <- INR_IZR_INZ by lia.
Qed.

Lemma total_gain T : INR (size T) * gain T =
  total_entropy (class_totals T) - sum nlogn (value_totals T) + sum nlogn (concat T).
Proof.
  pose proof (chain_rule T) as Chain. apply (f_equal (Rmult (INR (size T)))) in Chain.
  pose proof (total_entropy_eq (concat T)) as Joint.
  pose proof (total_entropy_eq (value_totals T)) as Split.
  rewrite total_entropy_eq, total_class_totals.
  unfold gain, class_entropy, joint_entropy, split_information, total_entropy in *.
  rewrite total_concat in Joint. fold (size T) in Split. lra.
Qed.

(** ** The comparisons are right *)

Theorem compare_gain_correct T U : class_totals T = class_totals U ->
  match compare_gain T U with
  | Lt => gain T < gain U
  | Eq => gain T = gain U
  | Gt => gain T > gain U
  end.
Proof.
  intros Same. assert (N : size U = size T) by now rewrite <- !total_class_totals, Same.
  unfold compare_gain. set (a := (_ * _)%Z). set (b := (_ * _)%Z).
  assert (0 < a /\ 0 < b)%Z as [] by (split; apply Z.mul_pos_pos; apply powers_pos).
  assert (Difference : logZ a - logZ b = INR (size T) * gain T - INR (size U) * gain U).
  { unfold a, b. rewrite !logZ_mult, !log_powers, !total_gain, Same by apply powers_pos. lra. }
  rewrite N in Difference. pose proof (pos_INR (size T)) as Size.
  destruct (Z.compare_spec a b) as [E|Lt|Gt].
  - rewrite E in Difference. destruct Size as [?|Empty]; [nra|].
    rewrite !gain_eq, N, <- Empty. unfold Rdiv. rewrite Rinv_0. ring.
  - apply logZ_lt in Lt; [nra | easy..].
  - apply logZ_lt in Gt; [nra | easy..].
Qed.

Theorem gain_below_correct T threshold :
  (0 < size T)%nat -> gain_below T threshold = true <-> gain T < Q2R threshold.
Proof.
  intros N%lt_0_INR. destruct threshold as [p q]. unfold Q2R, gain_below. cbn [Qnum Qden].
  assert (Hq : 0 < IZR (Zpos q)) by now apply IZR_lt.
  assert (Scale : gain T < IZR p * / IZR (Zpos q) <-> gain T * IZR (Zpos q) < IZR p).
  { assert (IZR p * / IZR (Zpos q) * IZR (Zpos q) = IZR p) by (field; lra). split; nra. }
  rewrite Scale. clear Scale. pose proof (gain_nonneg T).
  destruct p as [|p|p]; [split; [easy | nra] | | pose proof (IZR_lt (Zneg p) 0 eq_refl); split;
    [easy | nra]].
  assert (Pos : forall c, (0 < powers c ^ Zpos q)%Z)
    by (intros; apply Z.pow_pos_nonneg; [apply powers_pos | lia]).
  assert (0 < 2 ^ (Zpos p * Z.of_nat (size T)))%Z by (apply Z.pow_pos_nonneg; lia).
  rewrite Z.ltb_lt, logZ_lt, logZ_mult by auto using Z.mul_pos_pos.
  rewrite !logZ_pow, !log_powers, log2_2, mult_IZR, <- INR_IZR_INZ, sum_app
    by (apply powers_pos || lia).
  pose proof (f_equal (Rmult (IZR (Zpos q))) (total_gain T)) as Total.
  unfold total_entropy in Total. rewrite total_class_totals in Total. cbn [sum]. split; nra.
Qed.
