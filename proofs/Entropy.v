(** * Entropy

    Glossary
      self_information p   - log2 p
      entropy c            H = sum of p * (- log2 p), where each p is a count over the total
      nlogn n              n * log2 n
      total_entropy c      total c * entropy c, written with nlogn: the form that the proofs work in

    Headlines: entropy_nonneg, entropy_zero_iff_pure, entropy_le_log, entropy_log_iff_uniform. *)

From Dtprob Require Export Counts.

Definition self_information (p : R) : R := - log2 p.

Definition entropy (c : counts) : R :=
  sum (fun n => share n (total c) * self_information (share n (total c))) c.

Definition nlogn (n : nat) : R := INR n * log2 (INR n).

Definition total_entropy (c : counts) : R := nlogn (total c) - sum nlogn c.

Lemma nlogn_0 : nlogn 0 = 0.
Proof. unfold nlogn. simpl. ring. Qed.

Lemma nlogn_1 : nlogn 1 = 0.
Proof. unfold nlogn. simpl. rewrite log2_1. ring. Qed.

Lemma entropy_eq c : entropy c = total_entropy c / INR (total c).
Proof.
  unfold entropy, total_entropy, self_information.
  rewrite (sum_ext _ (fun n => (INR n * log2 (INR (total c)) - nlogn n) * / INR (total c))).
  - now rewrite sum_scale, sum_minus, sum_scale, sum_counts.
  - intros [|n] Hn%in_le_total; [rewrite share_0, nlogn_0; simpl; ring|].
    rewrite log2_share by lia. unfold share, nlogn. lra.
Qed.

Lemma total_entropy_eq c : total_entropy c = INR (total c) * entropy c.
Proof.
  rewrite entropy_eq. destruct (Nat.eq_dec (total c) 0) as [E|?]; [|field; now apply not_0_INR].
  unfold total_entropy. rewrite E, nlogn_0, sum_zero; [simpl; ring|].
  intros n ?%in_le_total. replace n with 0%nat by lia. apply nlogn_0.
Qed.

Theorem self_information_decreasing p q : 0 < p < q -> self_information q < self_information p.
Proof. intros []. now apply Ropp_lt_contravar, log2_lt. Qed.

(** Entropy depends on the probabilities alone: not on which class has which, nor on the total. *)
Theorem entropy_ignores_labels c d : Permutation c d -> entropy c = entropy d.
Proof. intros P. unfold entropy. rewrite (total_perm _ _ P). now apply sum_perm. Qed.

Theorem entropy_ignores_scale m c : (0 < m)%nat -> entropy (map (Nat.mul m) c) = entropy c.
Proof.
  intros. assert (E : total (map (Nat.mul m) c) = (m * total c)%nat) by (induction c; simpl; lia).
  unfold entropy. rewrite E, sum_map. apply sum_ext. intros n Hn%in_le_total.
  destruct n; [now rewrite Nat.mul_0_r, !share_0|].
  replace (share (m * S n) (m * total c)) with (share (S n) (total c)); [easy|].
  unfold share. rewrite !mult_INR. field. split; apply not_0_INR; lia.
Qed.

(** ** The lower bound *)

Lemma entropy_term n N : (n <= N)%nat ->
  let term := share n N * self_information (share n N) in
  (n = 0%nat \/ n = N) /\ term = 0 \/ (0 < n < N)%nat /\ 0 < term.
Proof.
  intros Le. unfold self_information. cbv zeta.
  destruct (Nat.eq_dec n 0) as [->|?]; [left; rewrite share_0; split; [auto | ring]|].
  destruct (Nat.eq_dec n N) as [->|?]; [left; rewrite share_all, log2_1
    by lia; split; [auto | ring]|].
  right. split; [lia|]. apply Rmult_lt_0_compat; [apply share_pos; lia|]. rewrite log2_share by lia.
  enough (log2 (INR n) < log2 (INR N)) by lra. apply log2_lt; [apply lt_0_INR | apply lt_INR]; lia.
Qed.

Lemma entropy_term_nonneg c n :
  In n c -> 0 <= share n (total c) * self_information (share n (total c)).
Proof. intros [[]|[]]%in_le_total%entropy_term; lra. Qed.

Theorem entropy_nonneg c : 0 <= entropy c.
Proof. apply sum_nonneg, entropy_term_nonneg. Qed.

Theorem entropy_zero_iff_pure c : entropy c = 0 <-> pure c.
Proof.
  split.
  - intros Zero n Hn. destruct (entropy_term _ _ (in_le_total _ _ Hn)) as [[]|[_ Pos]]; [easy|].
    rewrite <- (sum_le_tight (fun _ => 0) _ c (entropy_term_nonneg c)) in Pos; [lra | | easy].
    rewrite sum_const. fold (entropy c). lra.
  - intros Pure. apply sum_zero. intros n Hn.
    destruct (entropy_term _ _ (in_le_total _ _ Hn)) as [[]|[]]; [easy|]. apply Pure in Hn. lia.
Qed.

(** ** The upper bound: log K - H is the divergence from the uniform distribution *)

Lemma classes_pos c : (0 < total c)%nat -> 0 < INR (length c).
Proof. intros. apply lt_0_INR. destruct c; simpl in *; lia. Qed.

Lemma uniform_iff_shares c : (0 < total c)%nat ->
  uniform c <-> forall n, In n c -> share n (total c) = / INR (length c).
Proof.
  intros Pos. pose proof (classes_pos c Pos). split.
  - intros Uniform n Hn. pose proof (sum_shares c (total c)) as E.
    rewrite share_all, (sum_ext _ (fun _ => share n (total c))), sum_const in E by auto.
    apply (Rmult_eq_reg_l (INR (length c))); [rewrite Rinv_r|]; lra.
  - intros E n m Hn Hm. apply INR_eq.
    rewrite <- (share_times n (total c)), <- (share_times m (total c)), !E; auto using in_le_total.
Qed.

Lemma entropy_deficit c : (0 < total c)%nat ->
  let deficit := log2 (INR (length c)) - entropy c in 0 <= deficit /\ (deficit = 0 <-> uniform c).
Proof.
  intros Pos deficit. pose proof (classes_pos c Pos) as K. rewrite uniform_iff_shares by easy.
  replace deficit with (kl (fun n => share n (total c)) (fun _ => / INR (length c)) c).
  - apply gibbs.
    + intros. pose proof (Rinv_0_lt_compat _ K). auto using share_nonneg with real.
    + rewrite sum_const, sum_shares, share_all, Rinv_r by (easy || lra). lra.
  - unfold deficit, kl, entropy, self_information.
    rewrite <- (Rmult_1_l (log2 (INR (length c)))), <- (share_all _ Pos), <- sum_shares.
    rewrite <- sum_scale, <- sum_minus. apply sum_ext.
    intros [|n] Hn%in_le_total; [rewrite share_0; ring|].
    unfold Rdiv. rewrite Rinv_inv, log2_mult; [ring | apply share_pos; lia | easy].
Qed.

Theorem entropy_le_log c : (0 < total c)%nat -> entropy c <= log2 (INR (length c)).
Proof. intros []%entropy_deficit. lra. Qed.

Theorem entropy_log_iff_uniform c :
  (0 < total c)%nat -> entropy c = log2 (INR (length c)) <-> uniform c.
Proof. intros [_ <-]%entropy_deficit. lra. Qed.
