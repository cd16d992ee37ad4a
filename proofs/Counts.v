(** * Class counts and count tables

    Glossary
      counts           a list of natural numbers: how many rows have class 0, class 1, ...
      count c k        the count of class k; 0 past the end of the list
      total c          the number of rows
      probability c k  count c k / total c
      pure c           every count is 0 or the total: at most one class occurs
      uniform c        all counts are equal
      table            one list of counts, a group, for each value of a feature
      class_totals T   the counts of all groups together: the margin of the class Y
      value_totals T   the total of each group: the margin of the feature A
      size T           the number of rows in all groups

    Any count may be 0, any group may be empty, and groups may differ in length, so no theorem
    has to assume that a table is well formed. *)

From Dtprob Require Export Sums.

Definition counts := list nat.
Definition count (c : counts) (k : nat) : nat := nth k c 0%nat.
Fixpoint total (c : counts) : nat := match c with [] => 0 | n :: rest => n + total rest end.
Definition probability (c : counts) (k : nat) : R := share (count c k) (total c).

Definition pure (c : counts) : Prop := forall n, In n c -> n = 0%nat \/ n = total c.
Definition uniform (c : counts) : Prop := forall n m, In n c -> In m c -> n = m.

Fixpoint add (c d : counts) : counts :=
  match c, d with
  | [], _ => d
  | _, [] => c
  | n :: c', m :: d' => (n + m)%nat :: add c' d'
  end.

Definition table := list counts.
Fixpoint class_totals (T : table) : counts :=
  match T with [] => [] | group :: rest => add group (class_totals rest) end.
Definition value_totals (T : table) : counts := map total T.
Definition size (T : table) : nat := total (value_totals T).

(** ** Counts *)

Lemma count_nil k : count [] k = 0%nat.
Proof. now destruct k. Qed.

Lemma in_le_total n c : In n c -> (n <= total c)%nat.
Proof. induction c; simpl; intuition lia. Qed.

Lemma count_le_total c k : (count c k <= total c)%nat.
Proof.
  unfold count. destruct (nth_in_or_default k c 0%nat) as [?| ->]; [now apply in_le_total | lia].
Qed.

Lemma total_app c d : total (c ++ d) = (total c + total d)%nat.
Proof. induction c; simpl; lia. Qed.

Lemma total_perm c d : Permutation c d -> total c = total d.
Proof. induction 1; simpl; lia. Qed.

Lemma sum_counts c : sum INR c = INR (total c).
Proof. induction c; simpl; rewrite ?plus_INR; lra. Qed.

Lemma sum_shares c N : sum (fun n => share n N) c = share (total c) N.
Proof. unfold share, Rdiv. now rewrite sum_scale, sum_counts. Qed.

(** A sum over the counts is a sum over the classes 0 .. K - 1, for any K that is large enough. *)
Lemma sum_by_class (f : nat -> R) c K :
  f 0%nat = 0 -> (length c <= K)%nat -> sum (fun k => f (count c k)) (seq 0 K) = sum f c.
Proof.
  intros Zero. revert K. induction c as [|n c IH]; intros K Le.
  - apply sum_zero. intros. now rewrite count_nil.
  - destruct K; simpl in *; [lia|]. rewrite <- seq_shift, sum_map, <- (IH K) by lia. easy.
Qed.

Theorem probabilities_sum_to_1 c :
  (0 < total c)%nat -> sum (probability c) (seq 0 (length c)) = 1.
Proof.
  intros. unfold probability.
  rewrite (sum_by_class (fun n => share n (total c))), sum_shares; auto using share_0, share_all.
Qed.

(** ** Adding counts *)

Lemma count_add c d k : count (add c d) k = (count c k + count d k)%nat.
Proof. unfold count. revert d k. induction c; intros [|] [|]; simpl; auto. Qed.

Lemma total_add c d : total (add c d) = (total c + total d)%nat.
Proof. revert d. induction c; intros [|]; simpl; rewrite ?IHc; lia. Qed.

Lemma length_add c d : length (add c d) = Nat.max (length c) (length d).
Proof. revert d. induction c; intros [|]; simpl; auto. Qed.

Lemma add_comm c d : add c d = add d c.
Proof. revert d. induction c; intros [|]; simpl; auto. f_equal; [lia | auto]. Qed.

Lemma add_assoc c d e : add c (add d e) = add (add c d) e.
Proof. revert d e. induction c; intros [|] [|]; simpl; auto. f_equal; [lia | auto]. Qed.

(** ** Tables *)

Lemma total_class_totals T : total (class_totals T) = size T.
Proof. unfold size. induction T; simpl; rewrite ?total_add; auto. Qed.

Lemma total_concat T : total (concat T) = size T.
Proof. unfold size. induction T; simpl; rewrite ?total_app; auto. Qed.

Lemma sum_totals T : sum (fun group => INR (total group)) T = INR (size T).
Proof. unfold size, value_totals. now rewrite <- sum_counts, sum_map. Qed.

Lemma sum_class T k : sum (fun group => INR (count group k)) T = INR (count (class_totals T) k).
Proof. induction T; simpl; [now rewrite count_nil | now rewrite count_add, plus_INR, IHT]. Qed.

Lemma group_total_le group T : In group T -> (total group <= size T)%nat.
Proof. intros. now apply in_le_total, in_map. Qed.

Lemma group_count_le group T k : In group T -> (count group k <= count (class_totals T) k)%nat.
Proof. induction T; simpl; [easy|]. rewrite count_add. intuition (subst; lia). Qed.

Lemma group_length_le group T : In group T -> (length group <= length (class_totals T))%nat.
Proof. induction T; simpl; [easy|]. rewrite length_add. intuition (subst; lia). Qed.

Lemma class_totals_app T U : class_totals (T ++ U) = add (class_totals T) (class_totals U).
Proof. induction T; simpl; [|rewrite IHT, add_assoc]; easy. Qed.

Lemma class_totals_concat Ts : class_totals (concat Ts) = class_totals (map class_totals Ts).
Proof. induction Ts; simpl; [|rewrite class_totals_app, IHTs]; easy. Qed.

Lemma class_totals_perm T U : Permutation T U -> class_totals T = class_totals U.
Proof. induction 1; simpl; try congruence. now rewrite !add_assoc, (add_comm x). Qed.
