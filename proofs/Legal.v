(** * What a legal tree is

    This page is the whole statement that a certificate proves; Check.v decides it.  Rational
    weights are given as whole numbers over a common denominator, and so are numeric targets.

    Glossary
      row                  feature values (None is missing), a class or number, and a weight
      mass rows            their total weight
      loss rows            their weight times their impurity
      split rows parts     a way to divide the rows that a learner has to consider
      parts_of q n rows    the rows that the question q sends down each of n branches
      claim                something that a node records or predicts
      legal rules rows t   each split of t is best, each stop is justified, and each claim holds *)

From Coq Require Export ZArith QArith Qabs Qminmax Qreals.
From Dtprob Require Export Sums.
Open Scope Z_scope.

Record row := Row { cells : list (option Z); target : Z; weight : positive }.

Inductive criterion := Gini | Entropy | SquaredError.

(** CART splits a feature by a threshold or a subset of its categories, and ID3 by each value. *)
Inductive kind := ByThreshold | BySubset | ByValue.

Record size := Size { n_rows : Z; heaviness : Q }.

Record rules := {
  impurity : criterion;
  kinds : list kind;         (* one for each feature *)
  max_depth : option Z;
  min_split : size;
  min_leaf : size;
  min_gain : Q;              (* a split must save min_gain for each unit of weight, *)
  min_saving : Q;            (* and min_saving on top *)
  epsilon : Q;               (* These two allow for records kept in floating point. *)
  tolerance : Q }.           (* They have no part in the choice of a split, or of a class. *)

Inductive test := AtMost (threshold : Z) | Groups (groups : list (list Z)).

(** A value that the test does not place, such as a missing one, takes the branch [otherwise]. *)
Record question := Ask { feature : nat; asks : test; otherwise : nat }.

Inductive claim :=
| Rows (n : Z) | Weight (w : Q) | Class (k : Z) | Mean (m : Q)
| Counts (by_class : list (Z * Q)) | Frequencies (by_class : list (Z * Q))
| Nonsense.  (* such as a class that the table lacks, or a mean that is not a number *)

Inductive tree :=
| Leaf (claims : list claim)
| Branch (claims : list claim) (q : question) (children : list tree).

(** ** Rows *)

Definition value (f : nat) (r : row) : option Z := nth f (cells r) None.

Definition value_eq_dec (a b : option Z) : {a = b} + {a <> b}.
Proof. decide equality. apply Z.eq_dec. Defined.

Definition has f v r : bool := if value_eq_dec (value f r) v then true else false.
Definition values f rows := nodup value_eq_dec (map (value f) rows).
Definition classes rows := nodup Z.eq_dec (map target rows).
Definition of_class k rows := filter (fun r => target r =? k) rows.

Fixpoint total (f : row -> Z) rows : Z :=
  match rows with [] => 0 | r :: rest => f r + total f rest end.

Definition count rows := total (fun _ => 1) rows.
Definition mass rows := total (fun r => Zpos (weight r)) rows.
Definition per_weight (x : Z) rows : Q := inject_Z x / inject_Z (mass rows).
Definition frequency k rows := per_weight (mass (of_class k rows)) rows.
Definition mean rows := per_weight (total (fun r => Zpos (weight r) * target r) rows) rows.

(** An impurity is the weighted mean of these penalties: 1 - sum of p^2, - sum of p log p, and the
    variance. *)
Definition penalty (c : criterion) rows (y : Z) : R :=
  match c with
  | Gini => 1 - Q2R (frequency y rows)
  | Entropy => - log2 (Q2R (frequency y rows))
  | SquaredError => (IZR y - Q2R (mean rows)) ^ 2
  end.

Definition loss c rows : R :=
  sum (fun r => IZR (Zpos (weight r)) * penalty c rows (target r))%R rows.

(** ** Where a question sends the rows *)

Fixpoint group_of (x : Z) (groups : list (list Z)) (first default : nat) : nat :=
  match groups with
  | [] => default
  | g :: rest => if existsb (Z.eqb x) g then first else group_of x rest (S first) default
  end.

Definition answer (q : question) (r : row) : nat :=
  match value (feature q) r, asks q with
  | Some x, AtMost t => if x <=? t then 0 else 1
  | Some x, Groups groups => group_of x groups 0 (otherwise q)
  | None, _ => otherwise q
  end.

Definition parts_of q (n : nat) rows :=
  map (fun i => filter (fun r => answer q r =? i)%nat rows) (seq 0 n).

Section Legal.
Context (given : rules).

(** ** The splits to consider *)

Definition halves (left : row -> bool) rows :=
  [filter left rows; filter (fun r => negb (left r)) rows].

Definition below f (t : R) (missing_left : bool) r : bool :=
  match value f r with
  | Some x => if Rle_dec (IZR x) t then true else false
  | None => missing_left
  end.

Inductive split rows : list (list row) -> Prop :=
| any_threshold f (t : R) missing_left : nth_error (kinds given) f = Some ByThreshold ->
    split rows (halves (below f t missing_left) rows)
| any_subset f (left : option Z -> bool) : nth_error (kinds given) f = Some BySubset ->
    split rows (halves (fun r => left (value f r)) rows)
| each_value f : nth_error (kinds given) f = Some ByValue ->
    split rows (map (fun v => filter (has f v) rows) (values f rows)).

(** The question is of its feature's kind, and every row takes one of its n branches. *)
Definition well_posed q (n : nat) rows : bool :=
  match nth_error (kinds given) (feature q), asks q with
  | Some ByThreshold, AtMost _ | Some BySubset, Groups _ => n =? 2
  | Some ByValue, Groups _ => n =? length (values (feature q) rows)
  | _, _ => false
  end%nat
  && forallb (fun r => answer q r <? n)%nat rows.

(** ** The limits *)

Definition reaches (least : size) (n w : Z) : bool :=
  (0 <? n) && (n_rows least <=? n) && Qle_bool (heaviness least) (inject_Z w).

Definition may_split (depth : Z) rows : bool :=
  existsb (fun r => negb (target r =? hd 0 (map target rows))) rows
  && match max_depth given with Some limit => depth <? limit | None => true end
  && reaches (min_split given) (count rows) (mass rows).

Definition saving rows parts : R := loss (impurity given) rows - sum (loss (impurity given)) parts.

(** Two parts are large enough, and so is the gain. *)
Definition allowed rows parts : Prop :=
  (2 <= length (filter (fun p => reaches (min_leaf given) (count p) (mass p)) parts))%nat /\
  (Q2R (min_gain given * inject_Z (mass rows) + min_saving given) <= saving rows parts)%R.

(** ** What a node claims *)

Definition holds rows (c : claim) : bool :=
  let rounding := (inject_Z (count rows + 4) * epsilon given)%Q in
  let near room x y := Qle_bool (Qabs (x - y)) room in
  let share_near := near (Qmax (tolerance given) rounding) in
  let shares (whole : Q) listed :=
    forallb (fun '(k, x) => share_near (x / whole)%Q (frequency k rows)) listed &&
    forallb (fun k => existsb (Z.eqb k) (map fst listed) || share_near 0%Q (frequency k rows))
            (classes rows) in
  match c with
  | Rows n => n =? count rows
  | Weight w => share_near (w / inject_Z (mass rows))%Q 1%Q
  | Counts listed => shares (inject_Z (mass rows)) listed
  | Frequencies listed => shares 1%Q listed
  | Class k => forallb (fun j => mass (of_class j rows) <=? mass (of_class k rows)) (classes rows)
  | Mean m => let largest := fold_right Z.max 0 (map (fun r => Z.abs (target r)) rows) in
              near (rounding * inject_Z largest)%Q m (mean rows)
  | Nonsense => false
  end.

Definition predicts (c : claim) : bool := match c with Rows _ | Weight _ => false | _ => true end.

(** ** Legal trees *)

Inductive legal_at (depth : Z) rows : tree -> Prop :=
| legal_leaf claims :
    existsb predicts claims = true ->
    forallb (holds rows) claims = true ->
    (may_split depth rows = true -> forall parts, split rows parts -> ~ allowed rows parts) ->
    legal_at depth rows (Leaf claims)
| legal_branch claims q children (own := parts_of q (length children) rows) :
    forallb (holds rows) claims = true ->
    may_split depth rows = true ->
    well_posed q (length children) rows = true ->
    ~ In [] own ->
    allowed rows own ->
    (forall parts, split rows parts -> allowed rows parts ->
       (saving rows parts <= saving rows own)%R) ->
    Forall2 (legal_at (depth + 1)) own children ->
    legal_at depth rows (Branch claims q children).

Definition legal := legal_at 0.

End Legal.
