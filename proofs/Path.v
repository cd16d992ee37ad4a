(** * The weakest-link path, as a program

    Losses are rational here, so that the path can be run.  [prune], from Prune.v, gives the
    smallest subtree of least cost at each real alpha.

    Glossary
      branches t     the subtrees of t that are not leaves
      link t         the loss that t saves over one leaf, for each leaf that it adds
      snip alpha t   t with a leaf in place of each branch whose link is at most alpha
      path t         snip at 0, then at the weakest link that is left, and so on:
        (alpha, tree) pairs
      traces t steps each step's tree is the pruned one from its alpha up to the next step's

    Headline: path_is_every_pruned_tree. *)

From Coq Require Export QArith Qminmax Qreals.
From Dtprob Require Export Prune.
Open Scope R_scope.

Section Path.
Context {Question : Type}.
Notation tree := (tree Question Q).
Notation pruned := (prune Q2R).
Implicit Types (t : tree) (children : list (nat * tree)).

Fixpoint branches t : list tree :=
  match t with
  | Leaf _ => []
  | Branch _ _ children => t :: flat_map (fun child => branches (snd child)) children
  end.

Definition link t : Q :=
  Qred ((summary_at t - fold_right (fun x y => Qred (x + y)) 0 (leaves t))
        / inject_Z (Z.of_nat (length (leaves t)) - 1))%Q.

Fixpoint snip (alpha : Q) t : tree :=
  match t with
  | Leaf s => Leaf s
  | Branch s q children =>
      if Qle_bool (link t) alpha then Leaf s
      else Branch s q (map (fun child => (fst child, snip alpha (snd child))) children)
  end.

Fixpoint path_from (fuel : nat) (alpha : Q) t : list (Q * tree) :=
  let t := snip alpha t in
  (alpha, t) :: match fuel, map link (branches t) with
                | S fuel, first :: others => path_from fuel (fold_right Qmin first others) t
                | _, _ => []
                end.

Definition path t := path_from (length (branches t)) 0 t.

Inductive traces t : list (Q * tree) -> Prop :=
| last_step a s : (forall alpha, Q2R a <= alpha -> pruned alpha t = s) -> traces t [(a, s)]
| next_step a s b s' rest :
    Q2R a < Q2R b -> s <> s' -> (forall alpha, Q2R a <= alpha < Q2R b -> pruned alpha t = s) ->
    traces t ((b, s') :: rest) -> traces t ((a, s) :: (b, s') :: rest).

(** Every branch has two children or more. *)
Definition forked t : Prop :=
  forall s q children, In (Branch s q children) (branches t) -> (2 <= length children)%nat.

Definition links_are (P : R -> Prop) t : Prop := forall b, In b (branches t) -> P (Q2R (link b)).

(** ** Links and costs *)

Lemma in_child s q children child b :
  In child children -> In b (branches (snd child)) -> In b (branches (Branch s q children)).
Proof. intros. right. apply in_flat_map. eauto. Qed.

Lemma forked_induction (P : tree -> Prop) :
  (forall s, P (Leaf s)) ->
  (forall s q children, forked (Branch s q children) -> (2 <= length children)%nat ->
     (forall child, In child children -> forked (snd child) /\ P (snd child)) ->
       P (Branch s q children)) ->
  forall t, forked t -> P t.
Proof.
  intros OnLeaf OnBranch. induction t as [|s q children IH] using tree_induction; [easy|].
  intros Forked. apply OnBranch; [easy | eapply Forked; now left|]. rewrite Forall_forall in IH.
  intros child Hin. assert (forked (snd child)); [|auto]. intros ? ? ? ?. eauto using in_child.
Qed.

Lemma count_leaves t : forked t -> (match t with Leaf _ => 1 | _ => 2 end <= length (leaves t))%nat.
Proof.
  revert t. apply forked_induction; [easy|]. intros s q children _ Two IH. rewrite Two. clear Two.
  induction children as [|child children Rest]; [easy|]. simpl in *. rewrite app_length.
  destruct (IH child) as [_ ?]; [auto|]. lapply Rest; [destruct (snd child); lia | auto].
Qed.

Lemma link_cost alpha s q children (t := Branch s q children) : forked t ->
  exists added, 0 < added /\
    cost Q2R alpha (Leaf s : tree) - cost Q2R alpha t = (Q2R (link t) - alpha) * added.
Proof.
  intros Two%count_leaves. change (2 <= length (leaves t))%nat in Two.
  exists (INR (length (leaves t)) - 1). pose proof (lt_INR 1 _ Two) as More.
  change (INR 1) with 1 in More.
  split; [lra|]. unfold link, cost. change (summary_at t) with s. generalize dependent (leaves t).
  intros l Two More.
  rewrite (Qeq_eqR _ _ (Qred_correct _)), Q2R_div, Q2R_minus by (unfold Qeq; simpl; lia).
  replace (Q2R (fold_right _ _ l)) with (sum Q2R l).
  - replace (Q2R (inject_Z _)) with (INR (length l) - 1); [simpl; field; lra|].
    unfold Q2R. cbn [Qnum Qden inject_Z]. rewrite minus_IZR, <- INR_IZR_INZ. lra.
  - clear. induction l; cbn [sum fold_right]; [unfold Q2R; simpl; lra|].
    rewrite (Qeq_eqR _ _ (Qred_correct _)), Q2R_plus. congruence.
Qed.

(** Where no link is below alpha, pruning saves nothing, so the links alone decide it. *)
Lemma prune_by_link alpha t : forked t -> links_are (Rle alpha) t ->
  cost Q2R alpha (pruned alpha t) = cost Q2R alpha t /\
  pruned alpha t = match t with
    | Leaf _ => t
    | Branch s q children => if Rle_dec (Q2R (link t)) alpha then Leaf s
        else Branch s q (map (fun child => (fst child, pruned alpha (snd child))) children)
    end.
Proof.
  intros Forked. pattern t. revert t Forked. apply forked_induction; [easy|].
  intros s q children Forked _ IH Links. cbn [prune]. set (kept := Branch s q (map _ children)).
  assert (Same : cost Q2R alpha kept = cost Q2R alpha (Branch s q children)).
  { unfold kept. rewrite !cost_branch, sum_map. apply sum_ext. intros child Hin.
    apply (IH _ Hin). intros b ?. eauto using in_child. }
  destruct (link_cost alpha s q children Forked) as (added & Pos & E).
  specialize (Links _ (or_introl eq_refl)). cbv zeta in E.
  do 2 destruct Rle_dec; split; easy || nra || (exfalso; nra).
Qed.

Lemma snip_is_prune a t : forked t -> links_are (Rle (Q2R a)) t -> snip a t = pruned (Q2R a) t.
Proof.
  intros Forked. pattern t. revert t Forked. apply forked_induction; [easy|].
  intros s q children Forked _ IH Links. rewrite (proj2 (prune_by_link _ _ Forked Links)).
  cbn [snip].
  destruct Rle_dec as [Le%Rle_Qle%Qle_bool_iff|Gt]; [now rewrite Le|].
  destruct (Qle_bool _ _) eqn:E; [now apply Qle_bool_iff, Qle_Rle in E|].
  f_equal. apply map_ext_in. intros child Hin. f_equal. apply (IH _ Hin). intros b ?.
  eauto using in_child.
Qed.

Lemma prune_keeps alpha t : forked t -> links_are (Rlt alpha) t -> pruned alpha t = t.
Proof.
  intros Forked. pattern t. revert t Forked. apply forked_induction; [easy|].
  intros s q children Forked _ IH Links.
  rewrite (proj2 (prune_by_link alpha _ Forked (fun b Hin => Rlt_le _ _ (Links b Hin)))).
  destruct Rle_dec; [specialize (Links _ (or_introl eq_refl)); lra|].
  f_equal. rewrite <- map_id. apply map_ext_in. intros [v child] Hin. f_equal.
  apply (IH _ Hin). intros b ?. eauto using in_child.
Qed.

Lemma pruned_links alpha t :
  forked t -> forked (pruned alpha t) /\ links_are (Rlt alpha) (pruned alpha t).
Proof.
  revert t. apply forked_induction; [easy|]. intros s q children _ Two IH. cbn [prune].
  destruct Rle_dec as [|Pays]; [easy|]. set (kept := map _ children) in *.
  assert (Forked : forked (Branch s q kept)).
  { intros ? ? ? [[= _ _ <-]|(? & (child & <- & Hin)%in_map_iff & ?)%in_flat_map].
    - unfold kept. now rewrite map_length.
    - eapply (proj2 (IH _ Hin)). eassumption. }
  split; [easy|]. intros b [<-|(? & (child & <- & Hin)%in_map_iff & ?)%in_flat_map];
    [|now apply (IH _ Hin)].
  destruct (link_cost alpha s q kept Forked) as (added & Pos & E). cbv zeta in E. nra.
Qed.

(** The pruned trees are nested. *)
Theorem prune_again alpha beta t :
  alpha <= beta -> forked t -> pruned beta (pruned alpha t) = pruned beta t.
Proof.
  intros Le. revert t. apply forked_induction; [easy|]. intros s q children _ Two IH. cbn [prune].
  destruct (Rle_dec (cost _ alpha _)) as [Cut|_]; cbn [prune].
  - destruct Rle_dec as [|[]]; [easy|]. rewrite cost_branch, sum_map in *. cbn [snd] in *.
    apply Rle_trans with
      (sum (fun child => cost Q2R alpha (pruned alpha (snd child)) + (beta - alpha)) children).
    + rewrite sum_plus, sum_const. apply le_INR in Two. unfold cost at 1 in Cut. unfold cost at 1.
      cbn [leaves length sum INR] in *. nra.
    + apply sum_le. intros child [Forked _]%IH.
      pose proof (prune_has_least_cost Q2R alpha _ _ (prune_is_subtree Q2R beta (snd child))).
      apply (pruned_links beta), proj1, count_leaves in Forked.
      assert (1 <= INR (length (leaves (pruned beta (snd child))))).
      { apply (le_INR 1). destruct (pruned beta _); lia. }
      unfold cost in *. nra.
  - rewrite map_map, (map_ext_in _ (fun child => (fst child, pruned beta (snd child)))); [easy|].
    intros child Hin. cbn [fst snd]. f_equal. now apply IH.
Qed.

(** ** The path *)

Lemma snip_shrinks a t : (length (branches (snip a t)) <= length (branches t))%nat /\
  forall b, In b (branches t) -> (link b <= a)%Q ->
    (length (branches (snip a t)) < length (branches t))%nat.
Proof.
  induction t as [|s q children IH] using tree_induction; [easy|]. cbn [snip].
  destruct (Qle_bool _ _) eqn:Strong; [cbn [branches length]; split; intros; lia|].
  cbn [branches length].
  set (after := flat_map _ (map _ _)). set (before := flat_map _ children).
  enough ((length after <= length before)%nat /\
    forall b, In b before -> (link b <= a)%Q -> (length after < length before)%nat) as [? Less].
  { split; [lia|]. intros b [<-|Hin] Weak; [apply Qle_bool_iff in Weak; congruence|].
    specialize (Less b Hin Weak). lia. }
  subst after before. clear Strong. induction IH as [|child rest [? Here] _ [? There]]; [easy|].
  cbn [map flat_map snd]. rewrite !app_length. split; [lia|].
  intros b [Hin|Hin]%in_app_or Weak; [specialize (Here b Hin Weak) | specialize (There b Hin Weak)];
    lia.
Qed.

Lemma weakest first others (least := fold_right Qmin first others) :
  In least (first :: others) /\ forall x, In x (first :: others) -> (least <= x)%Q.
Proof.
  subst least. induction others as [|y others [Among Least]]; cbn [fold_right].
  { split; [now left | intros x [<-|[]]; apply Qle_refl]. }
  split.
  - unfold Qmin at 1, GenericMinMax.gmin. destruct (Qcompare _ _); simpl in *; tauto.
  - intros x [<-|[<-|?]]; apply Q.min_le_iff; simpl in *; auto using Qle_refl.
Qed.

Lemma path_from_traces whole fuel : forall a t, forked t -> links_are (Rle (Q2R a)) t ->
  (forall alpha, Q2R a <= alpha -> pruned alpha whole = pruned alpha t) ->
  (length (branches (snip a t)) <= fuel)%nat -> traces whole (path_from fuel a t).
Proof.
  induction fuel as [fuel IH] using lt_wf_ind. intros a t Forked Links Whole Fuel.
  destruct (pruned_links (Q2R a) t Forked) as [Forked' Strong].
  assert (Whole' : forall alpha, Q2R a <= alpha -> pruned alpha whole = pruned alpha (snip a t)).
  { intros. rewrite snip_is_prune, prune_again; auto. }
  rewrite <- snip_is_prune in Forked', Strong by easy.
  destruct (map link (branches (snip a t))) as [|first others] eqn:E.
  { replace (path_from fuel a t) with [(a, snip a t)]
      by (destruct fuel; cbn [path_from]; now rewrite ?E).
    constructor. intros alpha ->%Whole'. now destruct (snip a t). }
  destruct fuel as [|fuel]; [destruct (branches (snip a t)); simpl in *; [easy | lia]|].
  cbn [path_from]. rewrite E. destruct (weakest first others) as [Among Least].
  rewrite <- E in Among, Least.
  set (b := fold_right _ _ _) in *. set (s := snip a t) in *.
  apply in_map_iff in Among as (weak & Weak & Hin).
  assert (Later : Q2R a < Q2R b) by (rewrite <- Weak; now apply Strong).
  assert (Links' : links_are (Rle (Q2R b)) s) by (intros ? ?; now apply Qle_Rle, Least, in_map).
  assert (Less : (length (branches (snip b s)) < length (branches s))%nat).
  { apply (proj2 (snip_shrinks b s) weak Hin). rewrite Weak. apply Qle_refl. }
  assert (Rest : traces whole (path_from fuel b s))
    by (apply IH; try easy; [lia | intros; apply Whole'; lra | lia]).
  assert (Between : forall alpha, Q2R a <= alpha < Q2R b -> pruned alpha whole = s).
  { intros alpha [->%Whole' ?]. apply prune_keeps; [easy|]. intros ? ?%Links'. lra. }
  assert (s <> snip b s) by (intros Same; rewrite <- Same in Less; lia).
  destruct fuel; now apply next_step.
Qed.

(** The links of a grown tree are at least 0, as no split raises an impurity. *)
Theorem path_is_every_pruned_tree t : forked t -> links_are (Rle 0) t ->
  traces t (path t) /\ exists first rest, path t = (0%Q, first) :: rest.
Proof.
  intros Forked Links. unfold path. split; [|destruct (length _); cbn [path_from]; eauto].
  apply path_from_traces; try easy; [now rewrite RMicromega.Q2R_0 | apply snip_shrinks].
Qed.

End Path.
