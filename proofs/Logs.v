(** * The exact sign of a rational number plus a sum of logarithms

    Equal amounts cancel through common factors, and unequal ones come apart under bounds of growing
    precision.  If neither happens, the powers are multiplied out, which settles every case.

    Glossary
      terms             pairs (k, n), which stand for the sum of k * log2 n
      amount            a rational number and some terms
      real a            the real number that an amount stands for
      log_bound up p n  a lower bound (up = 0) or an upper bound (up = 1) on 2^p * log2 n
      sign a            Lt, Eq or Gt, as the amount is below, at or above 0

    Headline: sign_correct. *)

From Coq Require Import FMapPositive.
From Coq Require Export ZArith QArith Qreals.
From Dtprob Require Import Compare.
From Dtprob Require Export Sums.
Open Scope Z_scope.

Definition terms := list (Z * positive).
Definition logs (l : terms) : R := sum (fun '(k, n) => IZR k * log2 (IZR (Zpos n)))%R l.
Definition times (c : Z) (l : terms) : terms := map (fun '(k, n) => (c * k, n)) l.

Definition amount := (Q * terms)%type.
Definition real (a : amount) : R := Q2R (fst a) + logs (snd a).
Definition plus (a b : amount) : amount := (fst a + fst b, snd a ++ snd b)%Q.
Definition minus (a b : amount) : amount := plus a (- fst b, times (-1) (snd b))%Q.

Definition has_sign (c : comparison) (x : R) : Prop :=
  match c with Lt => x < 0 | Eq => x = 0 | Gt => x > 0 end%R.

Lemma logs_cons k n l : logs ((k, n) :: l) = (IZR k * log2 (IZR (Zpos n)) + logs l)%R.
Proof. easy. Qed.

Lemma logs_nil : logs [] = 0%R.
Proof. easy. Qed.

Lemma logs_app l m : logs (l ++ m) = (logs l + logs m)%R.
Proof. apply sum_app. Qed.

Lemma logs_times c l : logs (times c l) = (IZR c * logs l)%R.
Proof.
  induction l as [|[k n] l IH]; cbn [times map]; [rewrite logs_nil; ring|].
  fold (times c l). rewrite !logs_cons, IH, mult_IZR. ring.
Qed.

Lemma real_plus a b : real (plus a b) = (real a + real b)%R.
Proof. unfold real, plus. cbn [fst snd]. rewrite Q2R_plus, logs_app. ring. Qed.

Lemma real_minus a b : real (minus a b) = (real a - real b)%R.
Proof.
  unfold minus. rewrite real_plus. unfold real. cbn [fst snd]. rewrite Q2R_opp, logs_times. ring.
Qed.

Lemma real_rational q : real (q, []) = Q2R q.
Proof. apply Rplus_0_r. Qed.

(** ** Bounds on a logarithm, by repeated squaring *)

(** The leading bits of n, and how many were dropped. *)
Definition leading (up bits : Z) (n : positive) : positive * Z :=
  let d := Z.log2 (Zpos n) - bits in
  match d, Z.shiftr (Zpos n) d + up with Zpos _, Zpos m => (m, d) | _, _ => (n, 0) end.

Fixpoint squarings (up bits : Z) (p : nat) (n : positive) (whole : Z) : Z :=
  let (m, d) := leading up bits n in
  match p with
  | O => whole + Z.log2 (Zpos n) + up
  | S p => squarings up bits p (m * m) (2 * (whole + d))
  end.

Definition log_bound up p n := squarings up (Z.of_nat p + 2) p n 0.

Definition bounds (up : Z) (bound x : R) : Prop :=
  up = 0 /\ (bound <= x)%R \/ up = 1 /\ (x <= bound)%R.

Lemma logZ_le a b : 0 < a <= b -> (logZ a <= logZ b)%R.
Proof. intros []. apply log2_le; [now apply IZR_lt | now apply IZR_le]. Qed.

Lemma logZ_two d : 0 <= d -> logZ (2 ^ d) = IZR d.
Proof. intros. rewrite logZ_pow, log2_2 by lia. ring. Qed.

Lemma leading_bounds up bits n : up = 0 \/ up = 1 ->
  let (m, d) := leading up bits n in bounds up (logZ (Zpos m) + IZR d) (logZ (Zpos n)).
Proof.
  intros Up. assert (Same : bounds up (logZ (Zpos n) + 0) (logZ (Zpos n))).
  { destruct Up; [left | right]; split; auto; lra. }
  unfold leading. destruct (_ - bits) as [|d|]; auto. destruct (_ + up) as [|m|] eqn:E; auto.
  rewrite Z.shiftr_div_pow2 in E by easy. assert (P : 0 < 2 ^ Zpos d) by now apply Z.pow_pos_nonneg.
  rewrite <- (logZ_two (Zpos d)), <- logZ_mult by easy.
  pose proof (Z.mul_div_le (Zpos n) _ P). pose proof (Z.mul_succ_div_gt (Zpos n) _ P).
  destruct Up; [left | right]; split; auto; apply logZ_le; nia.
Qed.

Lemma squarings_bounds up bits p : up = 0 \/ up = 1 -> forall n whole,
  bounds up (IZR (squarings up bits p n whole)) (2 ^ p * (IZR whole + logZ (Zpos n))).
Proof.
  intros Up. induction p as [|p IH]; intros n whole; cbn [squarings];
    pose proof (leading_bounds up bits n Up) as Lead; destruct (leading up bits n) as [m d].
  - pose proof (Z.log2_spec (Zpos n) eq_refl). pose proof (Z.log2_nonneg (Zpos n)).
    pose proof (logZ_le (2 ^ Z.log2 (Zpos n)) (Zpos n)) as Low.
    pose proof (logZ_le (Zpos n) (2 ^ Z.succ (Z.log2 (Zpos n)))) as High.
    rewrite logZ_two in Low, High by lia. rewrite succ_IZR in High. rewrite !plus_IZR.
    lapply Low; [lapply High|]; try lia. destruct Up as [-> | ->]; [left | right]; split; auto; lra.
  - specialize (IH (m * m)%positive (2 * (whole + d))).
    rewrite Pos2Z.inj_mul, logZ_mult, mult_IZR, plus_IZR in IH by easy.
    pose proof (pow_lt 2 p Rlt_0_2). cbn [pow].
    destruct IH as [[]|[]], Lead as [[]|[]]; try lia; [left | right]; split; auto; nra.
Qed.

(** An enclosure gives 2^p * log2 n from below (false) and from above (true). *)
Definition encloses (p : nat) (enclosure : bool -> positive -> Z) : Prop :=
  forall n, (IZR (enclosure false n) <= 2 ^ p * logZ (Zpos n) <= IZR (enclosure true n))%R.

Definition computed p (up : bool) := log_bound (Z.b2z up) p.

Lemma computed_encloses p : encloses p (computed p).
Proof.
  intros n. unfold computed, log_bound. cbn [Z.b2z].
  destruct (squarings_bounds 0 (Z.of_nat p + 2) p (or_introl eq_refl) n 0) as [[]|[]]; [|easy].
  destruct (squarings_bounds 1 (Z.of_nat p + 2) p (or_intror eq_refl) n 0) as [[]|[]]; [easy | lra].
Qed.

(** The function f, with its values from 1 to size computed ahead. *)
Definition remembered (size : nat) (f : positive -> Z) : positive -> Z :=
  let table := fold_right (fun n => PositiveMap.add n (f n)) (PositiveMap.empty _)
                          (map Pos.of_nat (seq 1 size)) in
  fun n => match PositiveMap.find n table with Some x => x | None => f n end.

Lemma remembered_same size f n : remembered size f n = f n.
Proof.
  unfold remembered. induction (map _ _) as [|m l IH]; cbn [fold_right].
  - now rewrite PositiveMap.gempty.
  - destruct (Pos.eq_dec n m) as [->|]; now rewrite ?PositiveMap.gss, ?PositiveMap.gso.
Qed.

(** Sixteen bits, read from a table for the leading bits of n. *)
Definition tabulated (size : nat) : bool -> positive -> Z :=
  let low := remembered size (computed 16 false) in
  let high := remembered size (computed 16 true) in
  fun up n => let (m, d) := leading (Z.b2z up) 12 n in (if up then high else low) m + 65536 * d.

Lemma tabulated_encloses size : encloses 16 (tabulated size).
Proof.
  intros n. unfold tabulated. cbn [Z.b2z].
  pose proof (leading_bounds 0 12 n (or_introl eq_refl)) as Low.
  pose proof (leading_bounds 1 12 n (or_intror eq_refl)) as High.
  destruct (leading 0 12 n) as [low d], (leading 1 12 n) as [high e].
  rewrite !remembered_same, !plus_IZR, !mult_IZR.
  pose proof (computed_encloses 16 low). pose proof (computed_encloses 16 high).
  destruct Low as [[]|[]], High as [[]|[]]; try easy. lra.
Qed.

Fixpoint lower (enclosure : bool -> positive -> Z) (l : terms) : Z :=
  match l with
  | [] => 0
  | (k, n) :: rest => enclosure (k <? 0) n * k + lower enclosure rest
  end.

Lemma lower_le p enclosure l :
  encloses p enclosure -> (IZR (lower enclosure l) <= 2 ^ p * logs l)%R.
Proof.
  intros E. induction l as [|[k n] l IH]; cbn [lower]; [rewrite logs_nil; lra|].
  rewrite logs_cons, plus_IZR, mult_IZR. specialize (E n).
  destruct (Z.ltb_spec k 0) as [?%IZR_lt|?%IZR_le]; nra.
Qed.

(** ** Cancelling *)

Fixpoint pick (wanted : positive -> bool) (l : terms) : option (Z * positive * terms) :=
  match l with
  | [] => None
  | t :: rest => if wanted (snd t) then Some (t, rest) else
      match pick wanted rest with Some (found, others) => Some (found, t :: others)
        | None => None end
  end.

(** k log (g a) + j log (g b) = (k + j) log g + k log a + j log b, for each related pair. *)
Fixpoint cancel (related : positive -> positive -> bool) (fuel : nat) (todo done : terms) : terms :=
  match fuel, todo with
  | S fuel, (k, n) :: rest =>
      if (k =? 0) || (n =? 1)%positive then cancel related fuel rest done else
      match pick (related n) done with
      | None => cancel related fuel rest ((k, n) :: done)
      | Some (j, m, others) =>
          let '(g, (a, b)) := Pos.ggcd n m in
          cancel related fuel ((k + j, g) :: (k, a) :: (j, b) :: rest) others
      end
  | _, _ => todo ++ done
  end.

Lemma logs_pick wanted l :
  forall t others, pick wanted l = Some (t, others) -> logs l = logs (t :: others).
Proof.
  induction l as [|[k n] l IH]; cbn [pick]; [easy|]. intros [j m] others.
  destruct (wanted _); [congruence|]. destruct (pick wanted l) as [[t rest]|]; [|easy].
  intros [= -> <-]. rewrite logs_cons, (IH _ _ eq_refl), !logs_cons. ring.
Qed.

Lemma logs_cancel related fuel : forall todo done,
  logs (cancel related fuel todo done) = (logs todo + logs done)%R.
Proof.
  induction fuel as [|fuel IH]; intros [|[k n] rest] done; cbn [cancel]; try apply logs_app.
  destruct (_ || _) eqn:Void.
  { rewrite IH, logs_cons.
    apply orb_prop in Void as [->%Z.eqb_eq | ->%Pos.eqb_eq]; rewrite ?log2_1; ring. }
  destruct (pick _ _) as [[[j m] others]|] eqn:Picked; [|rewrite IH, !logs_cons; ring].
  pose proof (Pos.ggcd_correct_divisors n m) as Factors. destruct (Pos.ggcd n m) as [g [a b]].
  destruct Factors as [-> ->].
  rewrite IH, (logs_pick _ _ _ _ Picked), !logs_cons, !Pos2Z.inj_mul, !logZ_mult, plus_IZR by easy.
  ring.
Qed.

(** ** The sign *)

Fixpoint power (l : terms) : Z :=
  match l with [] => 1 | (k, n) :: rest => Zpos n ^ Z.max k 0 * power rest end.

Definition by_powers (l : terms) : comparison := power l ?= power (times (-1) l).

Definition by_bounds (p : nat) (next : terms -> comparison) (l : terms) : comparison :=
  if l then Eq else
  if 0 <? lower (computed p) l then Gt else
  if 0 <? lower (computed p) (times (-1) l) then Lt else next l.

Definition cancelled related (next : terms -> comparison) (l : terms) : comparison :=
  next (cancel related (1000 * length l) l []).

Definition sign_of_logs : terms -> comparison :=
  cancelled Pos.eqb (by_bounds 24
    (cancelled (fun n m => 1 <? Pos.gcd n m)%positive
      (by_bounds 80 (by_bounds 240 (by_bounds 720 by_powers))))).

Definition sign (a : amount) : comparison :=
  let (q, l) := a in
  if l then Qnum q ?= 0 else sign_of_logs ((Qnum q, 2%positive) :: times (Zpos (Qden q)) l).

Definition decides (method : terms -> comparison) : Prop := forall l, has_sign (method l) (logs l).

Lemma power_pos l : 0 < power l.
Proof.
  induction l as [|[k n] l]; [easy|]. apply Z.mul_pos_pos; [apply Z.pow_pos_nonneg; lia | easy].
Qed.

Lemma by_powers_decides : decides by_powers.
Proof.
  intros l. assert (E : logs l = (logZ (power l) - logZ (power (times (-1) l)))%R).
  { induction l as [|[k n] l IH]; cbn [times map power]; [rewrite logs_nil; ring|].
    fold (times (-1) l).
    rewrite logs_cons, IH, !logZ_mult, !logZ_pow
      by (apply power_pos || apply Z.pow_pos_nonneg || idtac; lia).
    replace k with (Z.max k 0 - Z.max (-1 * k) 0) at 1 by lia. rewrite minus_IZR. ring. }
  rewrite E. unfold by_powers.
  destruct (Z.compare_spec (power l) (power (times (-1) l))) as [<-|H|H]; cbn [has_sign]; [ring|..];
    apply logZ_lt in H; auto using power_pos; lra.
Qed.

Lemma by_bounds_decides p next : decides next -> decides (by_bounds p next).
Proof.
  intros Next l. unfold by_bounds. destruct l as [|t rest]; [easy|]. set (l := t :: rest).
  pose proof (lower_le p _ l (computed_encloses p)). pose proof (pow_lt 2 p Rlt_0_2).
  pose proof (lower_le p _ (times (-1) l) (computed_encloses p)) as Upper.
  rewrite logs_times in Upper.
  destruct (Z.ltb_spec 0 (lower (computed p) l)) as [?%IZR_lt|_]; [cbn [has_sign]; nra|].
  destruct (Z.ltb_spec 0 (lower (computed p) (times (-1) l))) as [?%IZR_lt|_]; [cbn [has_sign];
    nra | easy].
Qed.

Lemma cancelled_decides related next : decides next -> decides (cancelled related next).
Proof.
  intros Next l. unfold cancelled. specialize (Next (cancel related (1000 * length l) l [])).
  now rewrite logs_cancel, logs_nil, Rplus_0_r in Next.
Qed.

Theorem sign_correct a : has_sign (sign a) (real a).
Proof.
  destruct a as [[n d] l]. assert (0 < IZR (Zpos d))%R by now apply IZR_lt.
  assert (Scaled : has_sign (sign (n # d, l)) (IZR n + IZR (Zpos d) * logs l)).
  { unfold sign. cbn [Qnum Qden]. destruct l as [|t rest].
    - rewrite logs_nil.
      destruct (Z.compare_spec n 0) as [->|?%IZR_lt|?%IZR_lt]; cbn [has_sign]; lra.
    - rewrite <- logs_times, <- (Rmult_1_r (IZR n)), <- log2_2, <- logs_cons.
      enough (decides sign_of_logs) by easy. unfold sign_of_logs.
      repeat (apply cancelled_decides || apply by_bounds_decides). apply by_powers_decides. }
  replace (_ + _)%R with (IZR (Zpos d) * real (n # d, l))%R in Scaled
    by (unfold real, Q2R; cbn [fst snd Qnum Qden]; field; lra).
  destruct (sign _); cbn [has_sign] in *; nra.
Qed.
