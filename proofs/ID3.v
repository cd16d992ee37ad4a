(** * ID3, as a program

    This file is the whole model that the Python code is tested against; Growth.v proves it right.
    Categories and classes are numbered in sorted order.

    Glossary
      row                      a list of feature values, and a class
      value f x                the value of feature number f at the point x
      candidates rows          the features with two values or more among the rows, in order
      choose min_gain rows     the feature to split on, or None for a leaf
      grow max_depth min_gain rows
      id3 min_gain rows        grow with no limit on depth: each split leaves fewer rows, so their
                               number is depth enough
      classify t x             the majority label of the cell of x *)

From Dtprob Require Export Best Compare Tree.

Notation row := (list nat * nat)%type.
Notation id3_tree := (tree nat counts).

Definition value (f : nat) (x : list nat) : nat := nth f x 0%nat.

Definition all_one_class (rows : list row) : bool :=
  forallb (fun r => forallb (fun s => snd r =? snd s) rows) rows.

Definition candidates (rows : list row) : list nat :=
  let width := list_max (map (fun r => length (fst r)) rows) in
  filter (fun f => 1 <? length (values (value f) rows)) (seq 0 width).

Definition gains_more (rows : list row) (f g : nat) : bool :=
  match compare_gain (table_of (value f) rows) (table_of (value g) rows) with
  | Gt => true
  | _ => false
  end.

Definition choose (min_gain : Q) (rows : list row) : option nat :=
  if all_one_class rows then None else
  match first_best (gains_more rows) (candidates rows) with
  | Some f => if gain_below (table_of (value f) rows) min_gain then None else Some f
  | None => None
  end.

Fixpoint grow (max_depth : nat) (min_gain : Q) (rows : list row) : id3_tree :=
  match max_depth, choose min_gain rows with
  | S depth, Some f =>
      Branch (counts_of rows) f
        (map (fun v => (v, grow depth min_gain (having (value f) v rows))) (values (value f) rows))
  | _, _ => Leaf (counts_of rows)
  end.

Definition id3 (min_gain : Q) (rows : list row) : id3_tree := grow (length rows) min_gain rows.

Definition classify (t : id3_tree) (x : list nat) : nat := predict value majority t x.
