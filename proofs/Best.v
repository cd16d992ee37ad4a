(** * The first of the best: the tie rule for features and for classes

    Glossary
      first_best beats l   the first element of l that no other beats; None for an empty list
      majority c           the first class of greatest count

    Headlines: first_best_spec, majority_is_first_mode. *)

From Dtprob Require Export Rows.

Fixpoint first_best (beats : nat -> nat -> bool) (l : list nat) : option nat :=
  match l with
  | [] => None
  | a :: rest =>
      match first_best beats rest with
      | Some b => Some (if beats b a then b else a)
      | None => Some a
      end
  end.

Definition majority (c : counts) : nat :=
  match first_best (fun j k => count c k <? count c j) (seq 0 (length c)) with
  | Some k => k
  | None => 0
  end.

Theorem first_best_spec beats (score : nat -> R) l :
  (forall a b, beats a b = true <-> score b < score a) -> StronglySorted lt l ->
  match first_best beats l with
  | None => l = []
  | Some best =>
      In best l /\
      forall a, In a l -> score a <= score best /\ ((a < best)%nat -> score a < score best)
  end.
Proof.
  intros Beats. induction 1 as [|a l _ IH Least]; simpl; [easy|]. rewrite Forall_forall in Least.
  destruct (first_best beats l) as [b|].
  - destruct IH as [Hb IH]. specialize (Beats b a). destruct (beats b a).
    + assert (score a < score b) by now apply Beats. split; [auto|].
      intros c [<-|?]; auto with real.
    + assert (score b <= score a) by (apply Rnot_lt_le; now rewrite <- Beats).
      split; [auto|]. intros c [<-|Hc]; [split; [lra | lia]|].
      destruct (IH c Hc). apply Least in Hc. split; [lra | lia].
  - subst l. split; [auto|]. intros c [<-|[]]. split; [lra | lia].
Qed.

Theorem majority_is_first_mode c k :
  (count c k <= count c (majority c) /\ (k < majority c -> count c k < count c (majority c)))%nat.
Proof.
  unfold majority. set (beats := fun j k => count c k <? count c j).
  assert (Beats : forall a b, beats a b = true <-> INR (count c b) < INR (count c a)).
  { intros. unfold beats. rewrite Nat.ltb_lt. split; auto using lt_INR, INR_lt. }
  assert (Increasing : forall n start, StronglySorted lt (seq start n)).
  { induction n; constructor; [auto|]. apply Forall_forall. intros v ?%in_seq. lia. }
  pose proof (first_best_spec _ _ _ Beats (Increasing (length c) 0%nat)) as Spec.
  destruct (first_best _ _) as [best|]; [|destruct c; [rewrite !count_nil; lia | easy]].
  destruct Spec as [?%in_seq Spec]. destruct (le_lt_dec (length c) k).
  - unfold count. rewrite (nth_overflow c (n := k)); lia.
  - destruct (Spec k); [apply in_seq; lia|]. auto using INR_le, INR_lt.
Qed.
