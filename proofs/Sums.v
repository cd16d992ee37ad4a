(** * Finite sums and products, logarithms, and Gibbs' inequality

    Glossary
      sum f l        f x1 + ... + f xn, for l = [x1; ...; xn]
      product f l    f x1 * ... * f xn
      log2 x         the logarithm to base 2
      share n N      n / N, as a real number
      kl p q l       the Kullback-Leibler divergence of p from q over the outcomes l

    Coq's functions are total: x / 0 and log2 0 are both 0.
    So 0 * log2 0 is 0, as in every textbook. *)

From Coq Require Export Bool Reals List Permutation Lia Lra.
Export ListNotations.
Open Scope R_scope.

Fixpoint sum {X} (f : X -> R) (l : list X) : R :=
  match l with [] => 0 | x :: rest => f x + sum f rest end.

Fixpoint product {X} (f : X -> R) (l : list X) : R :=
  match l with [] => 1 | x :: rest => f x * product f rest end.

Definition log2 (x : R) : R := ln x / ln 2.

Definition share (n N : nat) : R := INR n / INR N.

Definition kl {X} (p q : X -> R) (outcomes : list X) : R :=
  sum (fun x => p x * log2 (p x / q x)) outcomes.

(** ** Sums *)

Lemma sum_ext {X} (f g : X -> R) l : (forall x, In x l -> f x = g x) -> sum f l = sum g l.
Proof. induction l; simpl; intros E; [|rewrite E, IHl]; auto. Qed.

Lemma sum_le {X} (f g : X -> R) l : (forall x, In x l -> f x <= g x) -> sum f l <= sum g l.
Proof. induction l; simpl; intros; [lra | apply Rplus_le_compat; auto]. Qed.

Lemma sum_le_tight {X} (f g : X -> R) l :
  (forall x, In x l -> f x <= g x) -> sum g l <= sum f l -> forall x, In x l -> f x = g x.
Proof.
  induction l as [|a l IH]; simpl; [easy|]. intros Le Ge x Hx.
  assert (f a <= g a) by auto. assert (sum f l <= sum g l) by auto using sum_le.
  destruct Hx as [<-|Hx]; [lra | apply IH; auto; lra].
Qed.

Lemma sum_const {X} a (l : list X) : sum (fun _ => a) l = INR (length l) * a.
Proof. induction l; cbn [sum length]; [simpl | rewrite S_INR, IHl]; ring. Qed.

Lemma sum_zero {X} (f : X -> R) l : (forall x, In x l -> f x = 0) -> sum f l = 0.
Proof. intros E. rewrite (sum_ext _ _ _ E), sum_const. ring. Qed.

Lemma sum_nonneg {X} (f : X -> R) l : (forall x, In x l -> 0 <= f x) -> 0 <= sum f l.
Proof. intros. rewrite <- (sum_zero (fun _ => 0) l); auto using sum_le. Qed.

Lemma sum_plus {X} (f g : X -> R) l : sum (fun x => f x + g x) l = sum f l + sum g l.
Proof. induction l; simpl; lra. Qed.

Lemma sum_minus {X} (f g : X -> R) l : sum (fun x => f x - g x) l = sum f l - sum g l.
Proof. induction l; simpl; lra. Qed.

Lemma sum_scale {X} (f : X -> R) a l : sum (fun x => f x * a) l = sum f l * a.
Proof. induction l; simpl; lra. Qed.

Lemma sum_app {X} (f : X -> R) l m : sum f (l ++ m) = sum f l + sum f m.
Proof. induction l; simpl; lra. Qed.

Lemma sum_map {X Y} (f : Y -> R) (g : X -> Y) l : sum f (map g l) = sum (fun x => f (g x)) l.
Proof. induction l; simpl; lra. Qed.

Lemma sum_concat {X} (f : X -> R) ls : sum f (concat ls) = sum (sum f) ls.
Proof. induction ls; simpl; rewrite ?sum_app; lra. Qed.

Lemma sum_perm {X} (f : X -> R) l m : Permutation l m -> sum f l = sum f m.
Proof. induction 1; simpl; lra. Qed.

Lemma sum_swap {X Y} (f : X -> Y -> R) l m :
  sum (fun x => sum (f x) m) l = sum (fun y => sum (fun x => f x y) l) m.
Proof. induction l; simpl; [now rewrite sum_zero | now rewrite sum_plus, IHl]. Qed.

Lemma sum_pairs {X Y} (f : X * Y -> R) l m :
  sum f (list_prod l m) = sum (fun x => sum (fun y => f (x, y)) m) l.
Proof. induction l; simpl; [|rewrite sum_app, sum_map, IHl]; easy. Qed.

(** ** Products *)

Lemma product_ext {X} (f g : X -> R) l :
  (forall x, In x l -> f x = g x) -> product f l = product g l.
Proof. induction l; simpl; intros E; [|rewrite E, IHl]; auto. Qed.

Lemma product_le {X} (f g : X -> R) l :
  (forall x, In x l -> 0 <= f x <= g x) -> 0 <= product f l <= product g l.
Proof.
  induction l as [|a l IH]; simpl; intros Le; [lra|].
  assert (0 <= f a <= g a) by auto. assert (0 <= product f l <= product g l) by auto. nra.
Qed.

Lemma product_pos {X} (f : X -> R) l : (forall x, In x l -> 0 < f x) -> 0 < product f l.
Proof. induction l; simpl; intros; [lra | apply Rmult_lt_0_compat; auto]. Qed.

Lemma product_zero_or_pos {X} (f : X -> R) l :
  (forall x, In x l -> 0 <= f x) -> product f l = 0 \/ forall x, In x l -> 0 < f x.
Proof.
  induction l as [|a l IH]; simpl; intros Ge; [now right|].
  destruct IH as [->|Pos]; [auto | left; ring |].
  destruct (Ge a) as [?| <-]; [auto | right; intros x [<-|?]; auto | left; ring].
Qed.

Lemma product_app {X} (f : X -> R) l m : product f (l ++ m) = product f l * product f m.
Proof. induction l; simpl; [|rewrite IHl]; ring. Qed.

Lemma product_flat_map {X Y} (f : Y -> R) (g : X -> list Y) l :
  product f (flat_map g l) = product (fun x => product f (g x)) l.
Proof. induction l; simpl; [|rewrite product_app, IHl]; easy. Qed.

Lemma product_perm {X} (f : X -> R) l m : Permutation l m -> product f l = product f m.
Proof. induction 1; simpl; try congruence; ring. Qed.

(** ** Logarithms *)

Lemma inv_ln2_pos : 0 < / ln 2.
Proof. apply Rinv_0_lt_compat. pose proof ln_lt_2. lra. Qed.

Lemma log2_1 : log2 1 = 0.
Proof. unfold log2. rewrite ln_1. lra. Qed.

Lemma log2_2 : log2 2 = 1.
Proof. unfold log2. pose proof ln_lt_2. field. lra. Qed.

Lemma log2_mult x y : 0 < x -> 0 < y -> log2 (x * y) = log2 x + log2 y.
Proof. intros. unfold log2. rewrite ln_mult by easy. lra. Qed.

Lemma log2_div x y : 0 < x -> 0 < y -> log2 (x / y) = log2 x - log2 y.
Proof. intros. unfold log2, Rdiv. rewrite ln_mult, ln_Rinv by auto with real. lra. Qed.

Lemma log2_pow x n : 0 < x -> log2 (x ^ n) = INR n * log2 x.
Proof. intros. unfold log2. rewrite ln_pow by easy. lra. Qed.

Lemma log2_lt x y : 0 < x -> x < y -> log2 x < log2 y.
Proof. intros. apply Rmult_lt_compat_r; auto using inv_ln2_pos, ln_increasing. Qed.

Lemma log2_le x y : 0 < x -> x <= y -> log2 x <= log2 y.
Proof. intros ? [?| <-]; [left; now apply log2_lt | lra]. Qed.

Lemma log2_le_inv x y : 0 < y -> log2 x <= log2 y -> x <= y.
Proof. intros Hy ?. apply Rnot_lt_le. intros Lt. pose proof (log2_lt _ _ Hy Lt). lra. Qed.

Lemma log2_product {X} (f : X -> R) l :
  (forall x, In x l -> 0 < f x) -> log2 (product f l) = sum (fun x => log2 (f x)) l.
Proof.
  induction l; simpl; intros; [apply log2_1 | rewrite log2_mult, IHl; auto using product_pos].
Qed.

(** ** Shares *)

Lemma share_0 N : share 0 N = 0.
Proof. unfold share. simpl. lra. Qed.

Lemma share_of_0 n : share n 0 = 0.
Proof. unfold share, Rdiv. simpl. rewrite Rinv_0. ring. Qed.

Lemma share_all N : (0 < N)%nat -> share N N = 1.
Proof. intros. apply Rinv_r, not_0_INR. lia. Qed.

Lemma inv_INR_nonneg N : 0 <= / INR N.
Proof. destruct N; [simpl; rewrite Rinv_0; lra | left; apply Rinv_0_lt_compat, lt_0_INR; lia]. Qed.

Lemma share_nonneg n N : 0 <= share n N.
Proof. apply Rmult_le_pos; auto using pos_INR, inv_INR_nonneg. Qed.

Lemma share_pos n N : (0 < n <= N)%nat -> 0 < share n N.
Proof. intros. apply Rdiv_lt_0_compat; apply lt_0_INR; lia. Qed.

Lemma share_times n N : (n <= N)%nat -> share n N * INR N = INR n.
Proof.
  intros. destruct n; [rewrite share_0; simpl; ring|]. unfold share. field. apply not_0_INR. lia.
Qed.

Lemma share_le_1 n N : (n <= N)%nat -> share n N <= 1.
Proof.
  intros. destruct n; [rewrite share_0; lra|]. rewrite <- (share_all N) by lia.
  apply Rmult_le_compat_r; auto using le_INR, inv_INR_nonneg.
Qed.

Lemma log2_share n N : (0 < n <= N)%nat -> log2 (share n N) = log2 (INR n) - log2 (INR N).
Proof. intros. apply log2_div; apply lt_0_INR; lia. Qed.

(** ** Gibbs' inequality *)

(** One term of it, from ln x < x - 1 for x <> 1. *)
Lemma gibbs_term p q :
  0 <= p -> 0 <= q -> (0 < p -> 0 < q) -> p <> q -> (p - q) * / ln 2 < p * log2 (p / q).
Proof.
  intros [Hp| <-] Hq Support Ne; pose proof inv_ln2_pos; [|assert (0 < q) by lra; nra].
  specialize (Support Hp). rewrite log2_div by easy.
  assert (Differ : ln q - ln p <> 0) by (contradict Ne; apply ln_inv; lra).
  pose proof (exp_ineq1 _ Differ) as Tangent.
  unfold Rminus in Tangent. rewrite exp_plus, exp_Ropp, !exp_ln in Tangent by easy.
  apply (Rmult_lt_compat_r p) in Tangent; [|easy]. rewrite Rmult_assoc, Rinv_l in Tangent by lra.
  unfold log2, Rdiv. nra.
Qed.

Theorem gibbs {X} (p q : X -> R) outcomes :
  (forall x, In x outcomes -> 0 <= p x /\ 0 <= q x /\ (0 < p x -> 0 < q x)) ->
  sum q outcomes <= sum p outcomes ->
  0 <= kl p q outcomes /\ (kl p q outcomes = 0 <-> forall x, In x outcomes -> p x = q x).
Proof.
  intros Valid Mass.
  assert (Same : forall a, a * log2 (a / a) = 0).
  { intros a.
    destruct (Req_dec a 0) as [->|?]; [|unfold Rdiv; rewrite Rinv_r, log2_1 by easy]; ring. }
  assert (Term : forall x, In x outcomes -> (p x - q x) * / ln 2 <= p x * log2 (p x / q x)).
  { intros x Hx. destruct (Req_dec (p x) (q x)) as [->|?]; [rewrite Same; lra|].
    left. apply gibbs_term; auto; now apply Valid. }
  assert (0 <= sum (fun x => (p x - q x) * / ln 2) outcomes).
  { rewrite sum_scale, sum_minus. pose proof inv_ln2_pos. nra. }
  pose proof (sum_le _ _ _ Term). unfold kl. repeat split; [lra | |].
  - intros Zero x Hx. destruct (Req_dec (p x) (q x)) as [|Ne]; [easy|].
    apply gibbs_term in Ne; try now apply Valid.
    rewrite (sum_le_tight _ _ _ Term) in Ne; auto; lra.
  - intros Equal. apply sum_zero. intros x Hx. now rewrite Equal.
Qed.
