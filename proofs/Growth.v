(** * What ID3 builds

    Glossary
      feature_gain f rows        the real-valued information gain of feature number f
      divides f rows             two of the rows differ in feature f
      one_class rows             all rows have the same class
      conflict_free rows         rows that agree in every feature have the same class
      should_stop min_gain rows  one class, or no feature divides, or every gain is below min_gain
      node_of t rows node part   node is a node of t, and part is the rows that reach it

    Headlines: id3_takes_maximal_gain, id3_breaks_ties_by_column, id3_stops_exactly_when,
    id3_branches, id3_fits_conflict_free_rows, id3_well_formed, id3_fitted,
    id3_cells_hold_distributions.
    A theorem about [grow] holds at every limit on depth, and so of [id3]. *)

From Dtprob Require Export ID3 Fit.

Implicit Types rows part : list row.

Definition feature_gain (f : nat) rows : R := gain (table_of (value f) rows).

Definition divides (f : nat) rows : Prop :=
  exists r s, In r rows /\ In s rows /\ value f (fst r) <> value f (fst s).

Definition one_class rows : Prop := forall r s, In r rows -> In s rows -> snd r = snd s.

Definition conflict_free rows : Prop :=
  forall r s, In r rows -> In s rows ->
    (forall f, value f (fst r) = value f (fst s)) -> snd r = snd s.

Definition should_stop (min_gain : Q) rows : Prop :=
  one_class rows \/ (forall f, ~ divides f rows) \/ (forall f, feature_gain f rows < Q2R min_gain).

Inductive node_of (t : id3_tree) rows : id3_tree -> list row -> Prop :=
| at_root : node_of t rows t rows
| at_child c f children part v child :
    node_of t rows (Branch c f children) part -> In (v, child) children ->
    node_of t rows child (having (value f) v part).

(** ** One node *)

Lemma all_one_class_spec rows : all_one_class rows = true <-> one_class rows.
Proof.
  unfold all_one_class, one_class. rewrite forallb_forall.
  setoid_rewrite forallb_forall. setoid_rewrite Nat.eqb_eq. split; auto.
Qed.

Lemma divides_spec f rows : divides f rows <-> (1 < length (values (value f) rows))%nat.
Proof.
  pose proof (in_values (value f) rows) as Values.
  pose proof (values_distinct (value f) rows) as Distinct.
  split.
  - intros (r & s & Hr & Hs & Differ).
    apply (NoDup_incl_length (l := [value f (fst r); value f (fst s)])).
    + repeat constructor; simpl; intuition.
    + intros v [<-|[<-|[]]]; apply Values; eauto.
  - destruct (values _ _) as [|v [|w ?]]; simpl; try lia. intros _.
    destruct (proj1 (Values v)) as (r & ? & <-), (proj1 (Values w)) as (s & ? & <-); simpl; auto.
    exists r, s. apply NoDup_cons_iff in Distinct. simpl in Distinct. intuition.
Qed.

Lemma in_candidates f rows : In f (candidates rows) <-> divides f rows.
Proof.
  unfold candidates. rewrite filter_In, Nat.ltb_lt, <- divides_spec, in_seq.
  split; [easy|]. intros Divides. split; [|easy]. destruct Divides as (r & s & Hr & Hs & Differ).
  apply (in_map (fun r => length (fst r))), le_list_max in Hr, Hs.
  destruct (le_lt_dec (list_max (map (fun r => length (fst r)) rows)) f); [|lia].
  unfold value in Differ. rewrite !nth_overflow in Differ; lia.
Qed.

Lemma divides_or_gains_nothing f rows : divides f rows \/ feature_gain f rows = 0.
Proof.
  rewrite divides_spec. unfold feature_gain, table_of.
  destruct (values _ _) as [|v [|]]; [right | right | left; simpl; lia];
    apply gain_zero_iff_independent; intros group k; [easy|]. intros [<-|[]].
  unfold size. simpl. rewrite count_add, count_nil. lia.
Qed.

Lemma gains_more_spec rows f g :
  gains_more rows f g = true <-> feature_gain g rows < feature_gain f rows.
Proof.
  pose proof (compare_gain_correct (table_of (value f) rows) (table_of (value g) rows)) as Correct.
  rewrite !table_of_class_totals in Correct. specialize (Correct eq_refl).
  unfold gains_more, feature_gain. destruct (compare_gain _ _); split; easy || lra.
Qed.

Lemma choose_spec min_gain rows :
  match choose min_gain rows with
  | None => should_stop min_gain rows
  | Some f =>
      ~ should_stop min_gain rows /\ divides f rows /\
      (forall g, feature_gain g rows <= feature_gain f rows) /\
      (forall g, (g < f)%nat -> divides g rows -> feature_gain g rows < feature_gain f rows)
  end.
Proof.
  unfold choose, should_stop.
  destruct (all_one_class rows) eqn:Pure; [left; now apply all_one_class_spec|].
  pose proof (first_best_spec _ _ (candidates rows) (gains_more_spec rows)
    (increasing_filter_seq _ _ _)) as Best.
  destruct (first_best _ _) as [f|]; [|right; left; intros f; rewrite <- in_candidates, Best; easy].
  setoid_rewrite in_candidates in Best. destruct Best as [Divides Best].
  assert (Maximal : forall g, feature_gain g rows <= feature_gain f rows).
  { intros g.
    destruct (divides_or_gains_nothing g rows) as [?| ->]; [now apply Best | apply gain_nonneg]. }
  assert (Below : gain_below (table_of (value f) rows) min_gain = true
                  <-> feature_gain f rows < Q2R min_gain).
  { apply gain_below_correct. rewrite table_of_size.
    destruct Divides as (r & _ & ? & _), rows; [easy | simpl; lia]. }
  destruct (gain_below _ _).
  - right; right. intros g. eapply Rle_lt_trans; [apply Maximal | now apply Below].
  - repeat split; auto; [|intros; now apply Best].
    intros [?%all_one_class_spec|[None|Low]]; [congruence | now apply (None f) |].
    specialize (Low f). now apply Below in Low.
Qed.

Lemma having_shorter f v rows :
  divides f rows -> (length (having (value f) v rows) < length rows)%nat.
Proof.
  intros (r & s & Hr & Hs & Differ).
  assert (exists r, In r rows /\ value f (fst r) <> v) as (out & Hin & Out%Nat.eqb_neq).
  { destruct (Nat.eq_dec (value f (fst r)) v) as [<-|]; eauto. }
  apply in_split in Hin as (before & after & ->). unfold having. rewrite filter_app. simpl.
  rewrite Out.
  assert (Le : forall l : list row, (length (having (value f) v l) <= length l)%nat).
  { clear. induction l; simpl; [|destruct (_ =? _); simpl]; lia. }
  rewrite !app_length. apply Nat.add_le_lt_mono, Nat.lt_succ_r; apply Le.
Qed.

(** ** Every node *)

Lemma grow_branch depth min_gain rows c f children :
  Branch c f children = grow depth min_gain rows ->
  exists d, depth = S d /\ choose min_gain rows = Some f /\
    children =
      map (fun v => (v, grow d min_gain (having (value f) v rows))) (values (value f) rows).
Proof.
  destruct depth; simpl; [easy|]. destruct (choose _ _); [|easy]. intros [= _ -> ->]. eauto.
Qed.

(** Each node is grown from its own rows, and depth that was enough at the root is enough there. *)
Lemma node_is_grown depth min_gain rows node part :
  node_of (grow depth min_gain rows) rows node part ->
  exists d, node = grow d min_gain part /\ (length rows <= depth -> length part <= d)%nat.
Proof.
  induction 1 as [|c f children part v child _ (d & E & Enough) Hin]; [eauto|].
  apply grow_branch in E as (d' & -> & Chosen & ->). apply in_map_iff in Hin as (w & [= -> <-] & _).
  exists d'. split; [easy|]. pose proof (choose_spec min_gain part) as Spec. rewrite Chosen in Spec.
  destruct Spec as (_ & ?%(having_shorter f v) & _). lia.
Qed.

Lemma branch_is_chosen depth min_gain rows c f children part :
  node_of (grow depth min_gain rows) rows (Branch c f children) part ->
  choose min_gain part = Some f.
Proof. now intros (d & (? & _ & ? & _)%grow_branch & _)%node_is_grown. Qed.

Theorem id3_takes_maximal_gain depth min_gain rows c f children part :
  node_of (grow depth min_gain rows) rows (Branch c f children) part ->
  divides f part /\ forall g, feature_gain g part <= feature_gain f part.
Proof.
  intros Chosen%branch_is_chosen. generalize (choose_spec min_gain part). now rewrite Chosen.
Qed.

Theorem id3_breaks_ties_by_column depth min_gain rows c f children part :
  node_of (grow depth min_gain rows) rows (Branch c f children) part ->
  forall g, (g < f)%nat -> divides g part -> feature_gain g part < feature_gain f part.
Proof.
  intros Chosen%branch_is_chosen. generalize (choose_spec min_gain part). now rewrite Chosen.
Qed.

(** One child for each value present, in increasing order. *)
Theorem id3_branches depth min_gain rows c f children part :
  node_of (grow depth min_gain rows) rows (Branch c f children) part ->
  map fst children = values (value f) part.
Proof.
  intros (d & (? & _ & _ & ->)%grow_branch & _)%node_is_grown. rewrite map_map. apply map_id.
Qed.

Theorem id3_nodes_hold_their_counts depth min_gain rows node part :
  node_of (grow depth min_gain rows) rows node part -> summary_at node = counts_of part.
Proof. intros ([|d] & -> & _)%node_is_grown; simpl; [|destruct (choose _ _)]; easy. Qed.

Theorem id3_stops_exactly_when min_gain rows node part :
  node_of (id3 min_gain rows) rows node part ->
  (exists c, node = Leaf c) <-> should_stop min_gain part.
Proof.
  intros ([|d] & -> & Enough)%node_is_grown; simpl.
  - destruct part; [|simpl in Enough; lia]. split; [now left | eauto].
  - pose proof (choose_spec min_gain part).
    destruct (choose _ _); split; eauto; [now intros [] | easy].
Qed.

(** ** The whole tree *)

Theorem id3_well_formed depth min_gain rows : well_formed (grow depth min_gain rows).
Proof.
  revert rows. induction depth; intros; simpl; [|destruct (choose _ _)]; constructor.
  - rewrite map_map, map_id. apply values_distinct.
  - now intros v child (w & [= _ <-] & _)%in_map_iff.
Qed.

(** A cell is the leaf's, the branch's "otherwise" cell, or a child's. *)
Lemma cells_of_grow (P : list (condition nat) * counts -> list row -> Prop) :
  (forall rows, P ([], counts_of rows) rows) ->
  (forall rows f, P ([IsNoneOf f (values (value f) rows)], counts_of rows) rows) ->
  (forall rows f v cell, In v (values (value f) rows) ->
     P cell (having (value f) v rows) -> P (narrow (Is f v) cell) rows) ->
  forall depth min_gain rows cell, In cell (cells (grow depth min_gain rows)) -> P cell rows.
Proof.
  intros OnLeaf Otherwise OnChild depth min_gain. induction depth; intros rows cell; simpl;
    [|destruct (choose _ _) as [f|]]; try now intros [<-|[]].
  cbn [cells]. rewrite map_map, map_id. intros [Hin|[<-|[]]]%in_app_or; [|easy].
  apply in_flat_map in Hin as (? & (v & <- & ?)%in_map_iff & (inner & <- & ?)%in_map_iff). auto.
Qed.

Theorem id3_fitted depth min_gain rows : fitted value (grow depth min_gain rows) rows.
Proof.
  unfold fitted. revert depth min_gain rows.
  apply (cells_of_grow (fun cell rows =>
    rows_in value cell rows <> [] -> snd cell = counts_of (rows_in value cell rows))).
  - intros rows _. simpl. f_equal. induction rows; simpl; now f_equal.
  - intros rows f []. apply filter_none. intros r Hr. unfold contains. simpl.
    rewrite andb_true_r. apply negb_false_iff, existsb_exists.
    exists (value f (fst r)). rewrite in_values. eauto using Nat.eqb_refl.
  - intros rows f v cell _. unfold rows_in, having. now rewrite filter_filter.
Qed.

(** "Otherwise" cells included. *)
Theorem id3_cells_hold_distributions depth min_gain rows cell :
  In cell (cells (grow depth min_gain rows)) -> rows <> [] -> distribution (probability (snd cell)).
Proof.
  intros Hc Rows. apply frequencies_are_distribution. revert depth min_gain rows cell Hc Rows.
  apply (cells_of_grow (fun cell rows => rows <> [] -> (0 < total (snd cell))%nat)).
  1, 2: intros rows; intros; cbn [snd]; rewrite total_counts_of; destruct rows; [easy | simpl; lia].
  intros rows f v cell (r & Hr%in_having)%in_values IH _. apply IH. intros E. now rewrite E in Hr.
Qed.

Lemma entry_map {A} (g : nat -> A) v vs default :
  In v vs -> entry v (map (fun w => (w, g w)) vs) default = g v.
Proof.
  induction vs as [|w vs]; simpl; [easy|]. destruct (Nat.eqb_spec v w); intuition congruence.
Qed.

Lemma majority_of_one_class rows r :
  one_class rows -> In r rows -> majority (counts_of rows) = snd r.
Proof.
  intros Pure Hr. destruct (majority_is_first_mode (counts_of rows) (snd r)) as [Le _].
  pose proof (count_own_class r rows Hr).
  destruct (Nat.eq_dec (majority (counts_of rows)) (snd r)); [easy|].
  rewrite (count_counts_of rows (majority _)), filter_none in Le; [simpl in Le; lia|].
  intros s Hs. apply Nat.eqb_neq. rewrite (Pure s r); auto.
Qed.

Theorem id3_fits_conflict_free_rows rows x y :
  conflict_free rows -> In (x, y) rows -> classify (id3 0 rows) x = y.
Proof.
  unfold id3, classify, predict. generalize (le_n (length rows)).
  generalize (length rows) at 2 3 as depth.
  intros depth. revert rows. induction depth as [|depth IH]; intros rows Enough Free Hin.
  { destruct rows; [easy | simpl in Enough; lia]. }
  simpl. pose proof (choose_spec 0 rows) as Spec. destruct (choose 0 rows) as [f|]; simpl.
  - rewrite map_map, entry_map by (apply in_values; now exists (x, y)). apply IH.
    + destruct Spec as (_ & ?%(having_shorter f (value f x)) & _). lia.
    + intros r s []%in_having []%in_having. now apply Free.
    + now apply in_having.
  - apply (majority_of_one_class rows (x, y)); [|easy]. destruct Spec as [?|[None|Low]]; [easy | |].
    + intros r s Hr Hs. apply Free; auto. intros f.
      destruct (Nat.eq_dec (value f (fst r)) (value f (fst s))); [easy|]. destruct (None f).
      now exists r, s.
    + specialize (Low 0%nat). pose proof (gain_nonneg (table_of (value 0) rows)).
      unfold feature_gain, Q2R in Low. simpl in Low. lra.
Qed.
