(** * A tree is a partition into cells, and a set of rules

    Nothing here depends on the kind of split.  A branch asks a question about a point x, and
    [answer question x] is a number: a category, a group of categories, or a side of a threshold.
    Every node holds a summary of its rows: class counts, or a mean.

    Glossary
      Leaf summary
      Branch summary question children   each child is paired with the answer that leads to it
      well_formed t       no two children of a branch have the same answer
      lookup t x          walk down from the root; where no child has the answer, stop at the branch
      cell                a list of conditions, and a summary
      contains cell x     x meets every condition of the cell
      cells t             one cell for each leaf, and one "otherwise" cell for each branch
      predict decide t x  decide (lookup t x), where decide is the majority label, say
      rules decide t      for each cell: if its conditions hold, then decide its summary

    Headlines: cells_exhaustive, cells_disjoint, cell_holds_lookup, rules_predict_as_tree. *)

From Coq Require Export Arith Bool List Lia.
Export ListNotations.

Inductive tree (Question Summary : Type) :=
| Leaf (summary : Summary)
| Branch (summary : Summary) (question : Question) (children : list (nat * tree Question Summary)).
Arguments Leaf {Question Summary}.
Arguments Branch {Question Summary}.

Inductive condition (Question : Type) :=
| Is (question : Question) (v : nat)
| IsNoneOf (question : Question) (vs : list nat).
Arguments Is {Question}.
Arguments IsNoneOf {Question}.

(** The entry for the key v, or the default. *)
Fixpoint entry {A} (v : nat) (entries : list (nat * A)) (default : A) : A :=
  match entries with
  | [] => default
  | (w, a) :: rest => if v =? w then a else entry v rest default
  end.

Section Trees.
Context {X Question Summary : Type} (answer : Question -> X -> nat).
Notation tree := (tree Question Summary).
Notation conditions := (list (condition Question)).

Definition summary_at (t : tree) : Summary := match t with Leaf s | Branch s _ _ => s end.

Inductive well_formed : tree -> Prop :=
| leaf_well_formed s : well_formed (Leaf s)
| branch_well_formed s q children :
    NoDup (map fst children) -> (forall v child, In (v, child) children -> well_formed child) ->
    well_formed (Branch s q children).

Fixpoint lookup (t : tree) (x : X) : Summary :=
  match t with
  | Leaf s => s
  | Branch s q children =>
      entry (answer q x) (map (fun '(v, child) => (v, lookup child x)) children) s
  end.

Definition holds (x : X) (c : condition Question) : bool :=
  match c with
  | Is q v => answer q x =? v
  | IsNoneOf q vs => negb (existsb (Nat.eqb (answer q x)) vs)
  end.

Definition contains {A} (cell : conditions * A) (x : X) : bool := forallb (holds x) (fst cell).

Definition narrow c (cell : conditions * Summary) := (c :: fst cell, snd cell).

Fixpoint cells (t : tree) : list (conditions * Summary) :=
  match t with
  | Leaf s => [([], s)]
  | Branch s q children =>
      flat_map (fun '(v, child) => map (narrow (Is q v)) (cells child)) children
      ++ [([IsNoneOf q (map fst children)], s)]
  end.

Definition predict {Y} (decide : Summary -> Y) (t : tree) (x : X) : Y := decide (lookup t x).

Definition rules {Y} (decide : Summary -> Y) (t : tree) : list (conditions * Y) :=
  map (fun cell => (fst cell, decide (snd cell))) (cells t).

(** What the cells, or rules, that contain x hold. *)
Definition matches {A} (x : X) (cs : list (conditions * A)) : list A :=
  map snd (filter (fun cell => contains cell x) cs).

(** ** Exactly one cell contains x *)

Lemma matches_app {A} x (cs ds : list (conditions * A)) :
  matches x (cs ++ ds) = matches x cs ++ matches x ds.
Proof. unfold matches. now rewrite filter_app, map_app. Qed.

Lemma matches_narrow x c cs :
  matches x (map (narrow c) cs) = if holds x c then matches x cs else [].
Proof.
  unfold matches, contains. induction cs as [|cell cs IH]; simpl; destruct (holds x c); simpl; auto.
  destruct (forallb _ _); simpl; now rewrite IH.
Qed.

Lemma matches_children x s q (children : list (nat * tree)) :
  NoDup (map fst children) ->
  (forall v child, In (v, child) children -> matches x (cells child) = [lookup child x]) ->
  let seen := existsb (Nat.eqb (answer q x)) (map fst children) in
  matches x (flat_map (fun '(v, child) => map (narrow (Is q v)) (cells child)) children)
    = (if seen then [lookup (Branch s q children) x] else [])
  /\ (seen = false -> lookup (Branch s q children) x = s).
Proof.
  induction children as [|[v child] rest IH]; simpl; [easy|].
  intros [New Distinct]%NoDup_cons_iff Child. destruct (IH Distinct) as [E Unseen]; [eauto|].
  rewrite matches_app, matches_narrow, E. simpl.
  destruct (Nat.eqb_spec (answer q x) v) as [->|]; simpl; [|easy].
  rewrite (Child v) by auto. destruct (existsb (Nat.eqb v) _) eqn:Seen; [|easy].
  now apply existsb_exists in Seen as (w & ? & ->%Nat.eqb_eq).
Qed.

Theorem exactly_one_cell t x : well_formed t -> matches x (cells t) = [lookup t x].
Proof.
  induction 1 as [|s q children Distinct _ IH]; [easy|].
  destruct (matches_children x s q children Distinct IH) as [E Unseen].
  cbn [cells]. rewrite matches_app, E. unfold matches, contains. cbn -[lookup].
  destruct (existsb _ _); [|rewrite Unseen]; easy.
Qed.

Theorem cells_exhaustive t x :
  well_formed t -> exists cell, In cell (cells t) /\ contains cell x = true.
Proof.
  intros E%(exactly_one_cell t x).
  assert (Hin : In (lookup t x) (matches x (cells t))) by (rewrite E; now left).
  apply in_map_iff in Hin as (cell & _ & ?%filter_In). eauto.
Qed.

(** Two cells, at different places in the list, have no point in common. *)
Theorem cells_disjoint t before a between b after x :
  well_formed t -> cells t = before ++ [a] ++ between ++ [b] ++ after ->
  ~ (contains a x = true /\ contains b x = true).
Proof.
  intros Once%(exactly_one_cell t x)%(f_equal (@length _)) E [Ha Hb].
  rewrite E, !matches_app, !app_length in Once. unfold matches in Once. simpl in Once.
  rewrite Ha, Hb in Once. simpl in Once. lia.
Qed.

Theorem cell_holds_lookup t cell x :
  well_formed t -> In cell (cells t) -> contains cell x = true -> lookup t x = snd cell.
Proof.
  intros E%(exactly_one_cell t x) ? ?.
  assert (Hin : In (snd cell) (matches x (cells t))) by now apply in_map, filter_In.
  rewrite E in Hin. now destruct Hin.
Qed.

(** Exactly one rule fires, and its conclusion is the tree's prediction. *)
Theorem rules_predict_as_tree {Y} (decide : Summary -> Y) t x :
  well_formed t -> matches x (rules decide t) = [predict decide t x].
Proof.
  intros E%(exactly_one_cell t x)%(f_equal (map decide)). unfold predict, rules. simpl in E.
  rewrite <- E. clear E. unfold matches, contains.
  induction (cells t) as [|cell cs IH]; simpl; [easy|].
  destruct (forallb _ _); simpl; now rewrite IH.
Qed.

(** Coq's own induction principle says nothing of the children. *)
Lemma tree_induction (P : tree -> Prop) :
  (forall s, P (Leaf s)) ->
  (forall s q children, Forall (fun child => P (snd child)) children -> P (Branch s q children)) ->
  forall t, P t.
Proof.
  intros OnLeaf OnBranch. fix IH 1. intros [s|s q children]; [apply OnLeaf | apply OnBranch].
  induction children as [|[v child] rest]; constructor; [apply IH | assumption].
Qed.

End Trees.
