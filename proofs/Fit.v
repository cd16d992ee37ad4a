(** * A tree is a conditional distribution, and the best one over its cells

    Glossary
      distribution q          q gives each class a probability: none negative, and 1 in all
      likelihood model rows   the product over the rows (x, y) of model x y, which is P(y | x)
      errors guess rows       how many rows (x, y) have guess x <> y
      rows_in cell rows       the rows that the cell contains
      fitted t rows           each cell that contains rows holds their class counts
      cellwise t h            h x depends only on the cell of x

    Headlines: frequencies_are_distribution, leaf_frequencies_maximise_likelihood,
    majority_labels_minimise_errors.  Growth.v proves that ID3's trees meet their hypotheses. *)

From Dtprob Require Export Best Tree.

Definition distribution (q : nat -> R) : Prop :=
  (forall k, 0 <= q k) /\ exists K, sum q (seq 0 K) = 1 /\ forall k, (K <= k)%nat -> q k = 0.

Theorem frequencies_are_distribution c : (0 < total c)%nat -> distribution (probability c).
Proof.
  split; [intros; apply share_nonneg|]. exists (length c).
  split; [now apply probabilities_sum_to_1|].
  intros. unfold probability, count. rewrite nth_overflow by easy. apply share_0.
Qed.

Lemma distribution_mass q n : distribution q -> sum q (seq 0 n) <= 1.
Proof.
  intros (Nonneg & K & One & Zero).
  assert (E : sum q (seq 0 (n + K)) = sum q (seq 0 (K + n))) by now rewrite Nat.add_comm.
  rewrite !seq_app, !sum_app, (sum_zero q (seq (0 + K) n)) in E
    by (intros k ?%in_seq; apply Zero; lia).
  pose proof (sum_nonneg q (seq (0 + n) K) (fun k _ => Nonneg k)). lra.
Qed.

Section Fit.
Context {X Question : Type} (answer : Question -> X -> nat).
Implicit Types (rows : list (X * nat)) (t : tree Question counts).

Definition likelihood (model : X -> nat -> R) rows : R :=
  product (fun row => model (fst row) (snd row)) rows.

Definition errors (guess : X -> nat) rows : nat :=
  length (filter (fun row => negb (snd row =? guess (fst row))) rows).

Definition rows_in (cell : list (condition Question) * counts) rows :=
  filter (fun row => contains answer cell (fst row)) rows.

Definition fitted t rows : Prop :=
  forall cell, In cell (cells t) -> rows_in cell rows <> [] ->
    snd cell = counts_of (rows_in cell rows).

Definition cellwise {A} t (h : X -> A) : Prop :=
  forall cell x x', In cell (cells t) ->
    contains answer cell x = true -> contains answer cell x' = true -> h x = h x'.

(** ** One leaf *)

Theorem frequencies_maximise_likelihood q rows : distribution q ->
  likelihood (fun _ => q) rows <= likelihood (fun _ => probability (counts_of rows)) rows.
Proof.
  intros Hq. unfold likelihood.
  destruct (Nat.eq_dec (length rows) 0) as [->%length_zero_iff_nil|?]; [now right|].
  set (c := counts_of rows).
  assert (N : (0 < total c)%nat) by (unfold c; rewrite total_counts_of; lia).
  assert (Own : forall row, In row rows -> 0 < probability c (snd row)).
  { intros. apply share_pos. split; [now apply count_own_class | apply count_le_total]. }
  destruct (product_zero_or_pos (fun row => q (snd row)) rows) as [->|Pos];
    [intros; apply Hq | left; now apply product_pos |].
  assert (Support : forall k, 0 < probability c k -> 0 < q k).
  { intros k. unfold probability, c. rewrite count_counts_of.
    destruct (filter _ rows) as [|row ?] eqn:E; [simpl; rewrite share_0; lra|].
    pose proof (in_eq row l) as Hin. rewrite <- E in Hin.
    apply filter_In in Hin as [? <-%Nat.eqb_eq]. auto. }
  (* The log-likelihoods differ by the number of rows times a divergence. *)
  apply log2_le_inv; [now apply product_pos|]. rewrite !log2_product by easy.
  apply Rminus_le, Ropp_le_cancel. rewrite Ropp_0, Ropp_minus_distr, <- sum_minus.
  rewrite (sum_ext _ (fun row => log2 (probability c (snd row) / q (snd row))))
    by (intros; rewrite log2_div; auto).
  rewrite (sum_over_rows (fun k => log2 (probability c k / q k)) rows (length c)) by easy. fold c.
  rewrite (sum_ext _ (fun k => probability c k * log2 (probability c k / q k) * INR (total c))).
  - rewrite sum_scale. apply Rmult_le_pos; [|apply pos_INR]. apply gibbs.
    + intros. repeat split; [apply share_nonneg | apply Hq | auto].
    + rewrite probabilities_sum_to_1 by easy. now apply distribution_mass.
  - intros k _. rewrite <- (share_times _ _ (count_le_total c k)). unfold probability. ring.
Qed.

Lemma errors_constant k rows :
  (errors (fun _ => k) rows + count (counts_of rows) k = length rows)%nat.
Proof.
  rewrite count_counts_of. unfold errors.
  induction rows as [|row rows]; simpl; [|destruct (_ =? _); simpl]; lia.
Qed.

Theorem majority_minimises_errors k rows :
  (errors (fun _ => majority (counts_of rows)) rows <= errors (fun _ => k) rows)%nat.
Proof.
  pose proof (errors_constant k rows).
  pose proof (errors_constant (majority (counts_of rows)) rows).
  pose proof (majority_is_first_mode (counts_of rows) k). lia.
Qed.

(** ** A whole tree *)

Lemma rows_by_cell t rows :
  well_formed t -> Permutation rows (flat_map (fun cell => rows_in cell rows) (cells t)).
Proof.
  intros Wf. apply partition_by. intros row _.
  pose proof (f_equal (@length _) (exactly_one_cell answer t (fst row) Wf)) as Once.
  unfold matches in Once. now rewrite map_length in Once.
Qed.

(** A cell has no rows, or else both the tree and any cellwise rival are constant on them. *)
Lemma within_cell {A} t rows (h : X -> A) cell :
  well_formed t -> fitted t rows -> cellwise t h -> In cell (cells t) ->
  rows_in cell rows = [] \/
  exists x, forall row, In row (rows_in cell rows) ->
    h (fst row) = h x /\ lookup answer t (fst row) = counts_of (rows_in cell rows).
Proof.
  intros Wf Fitted Cellwise Hc. specialize (Fitted cell Hc).
  assert (Inside : forall row, In row (rows_in cell rows) -> contains answer cell (fst row) = true)
    by now intros row ?%filter_In.
  destruct (rows_in cell rows) as [|first rest]; [now left | right]. exists (fst first).
  intros row Hr. rewrite <- Fitted by easy.
  split; [apply (Cellwise cell) | apply cell_holds_lookup];
    auto using in_eq.
Qed.

Theorem leaf_frequencies_maximise_likelihood t rows (model : X -> nat -> R) :
  well_formed t -> fitted t rows -> cellwise t model -> (forall x, distribution (model x)) ->
  likelihood model rows <= likelihood (fun x => probability (lookup answer t x)) rows.
Proof.
  intros Wf Fitted Cellwise Valid. unfold likelihood.
  rewrite !(product_perm _ _ _ (rows_by_cell t rows Wf)), !product_flat_map.
  apply product_le. intros cell Hc. split.
  - eapply product_le. intros. split; [apply Valid | apply Rle_refl].
  - destruct (within_cell t rows model cell) as [->|[x Const]]; auto; [now right|].
    eapply Rle_trans; [|eapply Rle_trans;
      [apply (frequencies_maximise_likelihood (model x) (rows_in cell rows)), Valid|]];
      right; apply product_ext; intros row [E F]%Const; now rewrite ?E, ?F.
Qed.

Lemma errors_as_sum guess rows :
  INR (errors guess rows) = sum (fun row => if snd row =? guess (fst row) then 0 else 1) rows.
Proof.
  unfold errors. induction rows as [|row rows IH]; [easy|]. cbn [filter sum].
  destruct (_ =? _); cbn [negb length]; rewrite ?S_INR; lra.
Qed.

Theorem majority_labels_minimise_errors t rows (guess : X -> nat) :
  well_formed t -> fitted t rows -> cellwise t guess ->
  (errors (predict answer majority t) rows <= errors guess rows)%nat.
Proof.
  intros Wf Fitted Cellwise. apply INR_le. rewrite !errors_as_sum.
  rewrite !(sum_perm _ _ _ (rows_by_cell t rows Wf)), flat_map_concat_map, !sum_concat, !sum_map.
  apply sum_le. intros cell Hc.
  destruct (within_cell t rows guess cell) as [->|[x Const]]; auto; [now right|].
  pose proof (le_INR _ _ (majority_minimises_errors (guess x) (rows_in cell rows))) as Le.
  rewrite !errors_as_sum in Le. unfold predict.
  eapply Rle_trans; [|eapply Rle_trans; [apply Le|]];
    right; apply sum_ext; intros row [E F]%Const; now rewrite ?E, ?F.
Qed.

End Fit.
