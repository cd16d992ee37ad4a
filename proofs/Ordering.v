(** * A best partition of the categories is a cut of their order

    This holds for squared error, and for Gini and entropy with two classes.  The classes are then 0
    and 1, so that a category's mean is its share of class 1.

    A loss is the least of some linear functions of a side's weight and weighted sum.  Fix the line
    of each side, and let each category take the lower: they part at a threshold on their means.

    Glossary
      category           its rows
      suited c rows      c is squared error, or every class is 0 or 1
      two_sides c l r    the loss of the categories l against the categories r
      roof c a b         the line a * weight + b * weighted sum is never below the loss

    Headline: a_cut_in_order_is_best. *)

From Coq Require Import Sorted.
From Dtprob Require Import Cost.
From Dtprob Require Export Legal.
Open Scope R_scope.

Notation category := (list row).

Definition suited (c : criterion) (rows : list row) : Prop :=
  c = SquaredError \/ forall r, In r rows -> target r = 0%Z \/ target r = 1%Z.

Definition two_sides c (left right : list category) : R :=
  loss c (concat left) + loss c (concat right).

(** ** The loss as a function of the weight w and the weighted sum s *)

Definition W : list row -> R := sum (fun r => IZR (heft r)).
Definition WY : list row -> R := sum (fun r => IZR (heft r) * IZR (target r)).

Definition squared (c : criterion) : list row -> R :=
  sum (fun r => match c with SquaredError => IZR (heft r) * IZR (target r) ^ 2 | _ => 0 end).

Definition curve (c : criterion) (w s : R) : R :=
  match c with
  | Gini => 2 * s - 2 * (s * s / w)
  | Entropy => - (s * log2 (s / w)) - (w - s) * log2 ((w - s) / w)
  | SquaredError => - (s * s / w)
  end.

Definition possible (c : criterion) (w s : R) : Prop := 0 < w /\ (c = SquaredError \/ 0 <= s <= w).

Lemma W_mass rows : IZR (mass rows) = W rows.
Proof. apply total_sum. Qed.

Lemma W_pos rows : rows <> [] -> 0 < W rows.
Proof. intros. rewrite <- W_mass. now apply IZR_lt, mass_pos. Qed.

Lemma mean_real rows : rows <> [] -> Q2R (mean rows) = WY rows / W rows.
Proof.
  intros. unfold mean. rewrite per_weight_real, W_mass, total_sum by easy.
  f_equal. apply sum_ext. intros. apply mult_IZR.
Qed.

Lemma two_classes rows : (forall r, In r rows -> target r = 0%Z \/ target r = 1%Z) ->
  W (of_class 1 rows) = WY rows /\ W (of_class 0 rows) = W rows - WY rows /\ 0 <= WY rows <=
    W rows /\
  forall g, sum (fun r => IZR (heft r) * g (target r)) rows =
    WY rows * g 1%Z + (W rows - WY rows) * g 0%Z.
Proof.
  unfold W, WY, of_class.
  induction rows as [|r rows IH]; intros Two; [simpl; repeat split; intros; lra|].
  destruct IH as (? & ? & ? & IH); [simpl in *; auto|]. pose proof (IZR_lt 0 (heft r) eq_refl).
  cbn [sum filter]. destruct (Two r (or_introl eq_refl)) as [-> | ->]; cbn [sum Z.eqb Pos.eqb];
    (repeat split; [lra..|]); intros g; rewrite (IH g); lra.
Qed.

Lemma loss_curve c rows : suited c rows -> rows <> [] ->
  possible c (W rows) (WY rows) /\ loss c rows = squared c rows + curve c (W rows) (WY rows).
Proof.
  intros Suited Some. pose proof (W_pos _ Some). split.
  { split; [easy|]. destruct Suited as [|?%two_classes]; tauto. }
  unfold loss, squared. destruct c.
  1,2: destruct Suited as [|(One & Zero & _ & ->)%two_classes]; [easy|];
    unfold penalty, frequency, curve;
    rewrite sum_zero, !per_weight_real, !W_mass, One, Zero by (easy || intros; lra); field; lra.
  unfold penalty, curve. set (m := Q2R _).
  rewrite (sum_ext _ (fun r => IZR (heft r) * IZR (target r) ^ 2 +
    (IZR (heft r) * IZR (target r) * (-2 * m) + IZR (heft r) * m ^ 2))) by (intros; ring).
  rewrite sum_plus. f_equal. rewrite sum_plus, !sum_scale. fold W WY. unfold m.
  rewrite mean_real by easy.
  field. lra.
Qed.

(** ** Lines above the curve *)

Definition roof c (a b : R) : Prop := forall w s, possible c w s -> curve c w s <= a * w + b * s.

Lemma square_tangent w s m : 0 < w -> - (s * s / w) <= m * m * w - 2 * m * s.
Proof.
  intros Pos. replace s with (s / w * w) at 1 3 by (field; lra).
  replace (_ * s / w) with (s / w * (s / w) * w) by (field; lra).
  pose proof (Rmult_le_pos _ _ (pow2_ge_0 (s / w - m)) (Rlt_le _ _ Pos)). lra.
Qed.

Lemma entropy_roof p q : 0 < p -> 0 < q -> p + q = 1 -> roof Entropy (- log2 q) (log2 q - log2 p).
Proof.
  intros Hp Hq One w s [Pos [|Range]]; [easy|].
  assert (Term : forall x m, 0 <= x -> 0 < m ->
    (x - m * w) * / ln 2 <= x * log2 (x / w) - x * log2 m).
  { intros x m [Hx| <-] Hm; pose proof inv_ln2_pos; assert (0 < m * w) by nra; [|nra].
    replace (_ - x * log2 m) with (x * log2 (x / (m * w)))
      by (rewrite !log2_div, log2_mult by easy; ring).
    destruct (Req_dec x (m * w)) as [<-|]; [unfold Rdiv; rewrite Rinv_r, log2_1; lra|].
    left. apply gibbs_term; lra. }
  pose proof (Term s p ltac:(lra) Hp). pose proof (Term (w - s) q ltac:(lra) Hq).
  assert ((s - p * w) * / ln 2 + (w - s - q * w) * / ln 2 = 0)
    by (replace q with (1 - p) by lra; ring).
  unfold curve. lra.
Qed.

(** Entropy has no tangent at a pure side, so a line only comes as close as is asked. *)
Lemma close_roof c w s gap : possible c w s -> 0 < gap ->
  exists a b, roof c a b /\ a * w + b * s <= curve c w s + gap.
Proof.
  intros [Pos Range] Gap. set (m := s / w).
  assert (M : s * s / w = m * s /\ m * m * w = m * s) by (unfold m; split; field; lra).
  destruct c.
  - exists (2 * m * m), (2 - 4 * m). split; [|unfold curve; lra].
    intros w' s' [?%(square_tangent w' s' m) _]. unfold curve. lra.
  - destruct Range as [|Range]; [easy|]. set (big := exp (- (gap / w * ln 2))).
    assert (Big : 0 < big < 1).
    { split; [apply exp_pos|]. rewrite <- exp_0. apply exp_increasing.
      pose proof ln_lt_2. pose proof (Rdiv_lt_0_compat _ _ Gap Pos). nra. }
    assert (Log : - log2 big * w = gap)
      by (unfold log2, big; rewrite ln_exp; pose proof ln_lt_2; field; lra).
    assert (Pure : log2 (w / w) = 0) by (unfold Rdiv; rewrite Rinv_r, log2_1; lra).
    assert (s = 0 \/ s = w \/ 0 < s < w) as [->|[->|]] by lra; do 2 eexists; unfold curve.
    + split; [apply (entropy_roof (1 - big) big) | rewrite Rminus_0_r, Pure]; lra.
    + split; [apply (entropy_roof big (1 - big)) | rewrite Pure]; lra.
    + split; [apply (entropy_roof (s / w) ((w - s) / w)); [apply Rdiv_lt_0_compat..| field]|]; lra.
  - exists (m * m), (-2 * m). split; [|unfold curve; lra].
    intros w' s' [?%(square_tangent w' s' m) _]. unfold curve. lra.
Qed.

(** ** Categories *)

Definition line c (a b : R) (g : category) : R := squared c g + (a * W g + b * WY g).

Lemma line_concat c a b gs : line c a b (concat gs) = sum (line c a b) gs.
Proof.
  induction gs as [|g gs IH]; cbn [concat sum]; [|rewrite <- IH]; unfold line, squared, W, WY;
    rewrite ?sum_app; cbn [sum]; ring.
Qed.

Lemma threshold_is_cheapest c a b a' b' gs : b' <= b -> (forall g, In g gs -> g <> []) ->
  StronglySorted (fun g h => (mean g <= mean h)%Q) gs ->
  exists k, sum (line c a b) (firstn k gs) + sum (line c a' b') (skipn k gs) <=
            sum (fun g => Rmin (line c a b g) (line c a' b' g)) gs.
Proof.
  intros Slope Filled. induction 1 as [|g gs _ IH Least]; [exists 0%nat; simpl; lra|].
  destruct (Rle_dec (line c a b g) (line c a' b' g)) as [Left|Right].
  - destruct IH as [k ?]; [simpl in *; auto|]. exists (S k). cbn [firstn skipn sum].
    rewrite Rmin_left; lra.
  - exists 0%nat. cbn [firstn skipn]. rewrite Rplus_0_l. apply sum_le. intros h Hin.
    apply Rmin_glb; [|lra]. destruct Hin as [<-|Hin]; [lra|]. rewrite Forall_forall in Least.
    pose proof (Qle_Rle _ _ (Least h Hin)) as Order.
    rewrite !mean_real in Order by (simpl in *; auto).
    assert (0 < W g /\ 0 < W h) as [] by (split; apply W_pos; simpl in *; auto). unfold line in *.
    replace (WY g) with (WY g / W g * W g) in Right by (field; lra).
    replace (WY h) with (WY h / W h * W h) by (field; lra).
    set (x := WY g / W g) in *. set (y := WY h / W h) in *.
    assert (a' + b' * x < a + b * x) by nra. assert (a' + b' * y <= a + b * y) by nra. nra.
Qed.

Lemma least_among (f : nat -> R) n : (1 < n)%nat ->
  exists k, (0 < k < n)%nat /\ forall j, (0 < j < n)%nat -> f k <= f j.
Proof.
  induction 1 as [|n ? (k & ? & Least)].
  - exists 1%nat. split; [lia|]. intros j ?. replace j with 1%nat by lia. lra.
  - destruct (Rle_dec (f k) (f n)); [exists k | exists n]; (split; [lia|]); intros j ?;
      (destruct (Nat.eq_dec j n) as [->|]; [|lapply (Least j); [|lia]]); lra.
Qed.

Section Ordered.
Context (c : criterion) (gs : list category).
Context (Suited : suited c (concat gs)) (Filled : forall g, In g gs -> g <> []).
Context (Ordered : StronglySorted (fun g h => (mean g <= mean h)%Q) gs).

Definition cut_at k := two_sides c (firstn k gs) (skipn k gs).

Lemma side_curve side : incl side gs -> side <> [] -> let rows := concat side in
  possible c (W rows) (WY rows) /\ loss c rows = squared c rows + curve c (W rows) (WY rows).
Proof.
  intros Side Some. apply loss_curve.
  - destruct Suited as [|Two]; [now left | right]. intros r (g & ?%Side & ?)%in_concat.
    apply Two, in_concat. eauto.
  - destruct side as [|g ?]; [easy|]. intros [E _]%app_eq_nil. revert E. apply Filled, Side.
    now left.
Qed.

Lemma cut_under_roofs a b a' b' k : roof c a b -> roof c a' b' -> (0 < k < length gs)%nat ->
  cut_at k <= sum (line c a b) (firstn k gs) + sum (line c a' b') (skipn k gs).
Proof.
  intros Roof Roof' K. pose proof (incl_refl gs) as Sides.
  rewrite <- (firstn_skipn k gs) in Sides at 1.
  apply incl_app_inv in Sides as [Left Right].
  apply side_curve in Left as [?%Roof ?], Right as [?%Roof' ?];
    try (intros E%(f_equal (@length _)); rewrite ?firstn_length, ?skipn_length in E;
         simpl in E; lia).
  rewrite <- !line_concat. unfold cut_at, two_sides, line. lra.
Qed.

Lemma cut_under_both a b a' b' : roof c a b -> roof c a' b' -> b' <= b -> (1 < length gs)%nat ->
  exists k, (0 < k < length gs)%nat /\ cut_at k <=
    sum (fun g => Rmin (line c a b g) (line c a' b' g)) gs.
Proof.
  intros Roof Roof' Slope Two.
  destruct (threshold_is_cheapest c a b a' b' gs) as [k Cheapest]; try easy.
  assert (One : forall a b, roof c a b -> cut_at 1 <= sum (line c a b) gs).
  { intros. rewrite <- (firstn_skipn 1 gs), sum_app. apply cut_under_roofs; auto. }
  assert (k = 0 \/ length gs <= k \/ 0 < k < length gs)%nat as [->|[|K]] by lia.
  - exists 1%nat. apply One in Roof'. cbn [firstn skipn sum] in Cheapest. split; [lia | lra].
  - exists 1%nat. apply One in Roof. rewrite firstn_all2, skipn_all2 in Cheapest by easy.
    cbn [sum] in Cheapest. split; [lia | lra].
  - exists k. pose proof (cut_under_roofs _ _ _ _ k Roof Roof' K). split; [easy | lra].
Qed.

(** Categories of equal mean may stand in any order. *)
Theorem a_cut_in_order_is_best : (1 < length gs)%nat ->
  exists k, (0 < k < length gs)%nat /\
    forall left right, Permutation gs (left ++ right) -> left <> [] -> right <> [] ->
      two_sides c (firstn k gs) (skipn k gs) <= two_sides c left right.
Proof.
  intros Two. destruct (least_among cut_at _ Two) as (k & K & Least). exists k. split; [easy|].
  intros left right P SomeLeft SomeRight. apply le_epsilon. intros gap Gap.
  assert (incl left gs /\ incl right gs) as [Left Right]
    by (apply incl_app_inv; intros g; now rewrite P).
  apply side_curve in Left as [Left ?], Right as [Right ?]; try easy.
  apply (close_roof _ _ _ (gap / 2)) in Left as (a & b & Roof & ?), Right as (a' & b' & Roof' & ?);
    try lra.
  assert (exists j, (0 < j < length gs)%nat /\
    cut_at j <= sum (fun g => Rmin (line c a b g) (line c a' b' g)) gs)
    as (j & Best%Least & Under).
  { destruct (Rle_dec b' b); [now apply cut_under_both|].
    rewrite (sum_ext _ _ _ (fun g _ => Rmin_comm _ _)). apply cut_under_both; easy || lra. }
  rewrite (sum_perm _ _ _ P), sum_app in Under.
  pose proof (sum_le _ _ left (fun g _ => Rmin_l (line c a b g) (line c a' b' g))) as OnLeft.
  pose proof (sum_le _ _ right (fun g _ => Rmin_r (line c a b g) (line c a' b' g))) as OnRight.
  rewrite <- line_concat in OnLeft, OnRight. unfold line at 3 in OnLeft.
  unfold line at 3 in OnRight.
  unfold cut_at, two_sides in *. lra.
Qed.

End Ordered.
