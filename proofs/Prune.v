(** * Bottom-up pruning finds the smallest subtree of least cost

    The loss is any function of a node's summary, such as (leaf weight / total weight) * impurity,
    and alpha is any real number.

    Glossary
      subtree s t     s is t with some branches, or none, turned into leaves
      leaves t        the summaries of the leaves
      cost t          the sum of the leaves' losses, plus alpha for each leaf
      prune t         prune the children; then make the node a leaf unless that costs more

    Headlines: prune_is_subtree, prune_has_least_cost, prune_is_smallest. *)

From Dtprob Require Export Sums Tree.

Section Prune.
Context {Question Summary : Type}.
Notation tree := (tree Question Summary).

Inductive subtree : tree -> tree -> Prop :=
| cut t : subtree (Leaf (summary_at t)) t
| keep s q kept children :
    Forall2 (fun a b => fst a = fst b /\ subtree (snd a) (snd b)) kept children ->
    subtree (Branch s q kept) (Branch s q children).

Fixpoint leaves (t : tree) : list Summary :=
  match t with
  | Leaf s => [s]
  | Branch _ _ children => flat_map (fun child => leaves (snd child)) children
  end.

Context (loss : Summary -> R) (alpha : R).

Definition cost (t : tree) : R := sum loss (leaves t) + alpha * INR (length (leaves t)).

Fixpoint prune (t : tree) : tree :=
  match t with
  | Leaf s => Leaf s
  | Branch s q children =>
      let kept := Branch s q (map (fun child => (fst child, prune (snd child))) children) in
      if Rle_dec (cost (Leaf s)) (cost kept) then Leaf s else kept
  end.

Lemma cost_branch s q children :
  cost (Branch s q children) = sum (fun child => cost (snd child)) children.
Proof.
  unfold cost. simpl. induction children; simpl; rewrite ?sum_app, ?app_length, ?plus_INR; lra.
Qed.

Theorem prune_is_subtree t : subtree (prune t) t.
Proof.
  induction t as [s|s q children IH] using tree_induction; simpl; [apply (cut (Leaf s))|].
  destruct Rle_dec as [_|_]; [apply (cut (Branch s q children)) | apply keep].
  induction IH; simpl; auto.
Qed.

Lemma prune_optimal t : forall rival, subtree rival t ->
  cost (prune t) <= cost rival /\ (cost rival <= cost (prune t) -> subtree (prune t) rival).
Proof.
  induction t as [s|s q children IH] using tree_induction; intros rival Sub.
  { inversion_clear Sub. split; [now right | intros; apply (cut (Leaf s))]. }
  simpl. set (best := map _ children). inversion Sub as [|? ? kept ? Kept]; subst; simpl.
  { destruct Rle_dec; split; try lra. intros. apply (cut (Leaf s)). }
  assert (Children : cost (Branch s q best) <= cost (Branch s q kept) /\
    (cost (Branch s q kept) <= cost (Branch s q best) ->
     Forall2 (fun a b => fst a = fst b /\ subtree (snd a) (snd b)) best kept)).
  { rewrite !cost_branch. subst best. clear Sub.
    induction Kept as [|a b kept children [Key Sub] _ Rest]; simpl; [auto with real|].
    apply Forall_cons_iff in IH as [First [? Others]%Rest]. destruct (First _ Sub) as [? Smallest].
    split; [lra|]. constructor; [split; [easy | apply Smallest] | apply Others]; lra. }
  destruct Children, Rle_dec; split; try lra; intros;
    [apply (cut (Branch s q kept)) | apply keep; auto].
Qed.

Theorem prune_has_least_cost t rival : subtree rival t -> cost (prune t) <= cost rival.
Proof. apply prune_optimal. Qed.

(** Every other subtree of least cost contains the pruned tree. *)
Theorem prune_is_smallest t rival :
  subtree rival t -> cost rival = cost (prune t) -> subtree (prune t) rival.
Proof. intros ? ?%Req_le. now apply prune_optimal. Qed.

End Prune.
