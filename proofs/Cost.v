(** * Losses from sums

    Glossary
      probes_of c rows   a node's probes: the weight of each class, or the weighted target
      cost c s           the loss of a part with the sums s, less an amount that no split changes
      costs c ss         the cost of all the parts of a split
      surely_above       a quick test, on leading bits, that a split costs more than some bar

    Headlines: saving_from_sums, surely_above_sound, and the textbook forms of the impurities. *)

From Coq Require Import Qround.
From Dtprob Require Export Logs Sweep.

Notation heft r := (Zpos (weight r)).

Definition origin rows : Z := hd 0 (map target rows).

Definition probes_of (c : criterion) rows : list (row -> Z) :=
  match c with
  | SquaredError => let y := origin rows in [fun r => heft r * (target r - y)]
  | _ => map (fun k r => if target r =? k then heft r else 0) (classes rows)
  end.

Fixpoint squares (v : list Z) : Z := match v with [] => 0 | x :: rest => x * x + squares rest end.

Definition entropy_terms (s : sums) : terms :=
  (how_heavy s, Z.to_pos (how_heavy s)) :: map (fun x => (- x, Z.to_pos x)) (totals s).

Definition cost (c : criterion) (s : sums) : amount :=
  match c with
  | Entropy => (0%Q, entropy_terms s)
  | _ => (- squares (totals s) # Z.to_pos (how_heavy s), [])
  end.

Definition costs c (ss : list sums) : amount := fold_right (fun s => plus (cost c s)) (0%Q, []) ss.

Lemma real_costs c ss : real (costs c ss) = sum (fun s => real (cost c s)) ss.
Proof.
  induction ss as [|s ss IH]; cbn [costs fold_right sum];
    [rewrite real_rational; apply RMicromega.Q2R_0|].
  now rewrite real_plus, <- IH.
Qed.

(** ** Sums over rows *)

Lemma total_sum f rows : IZR (total f rows) = sum (fun r => IZR (f r)) rows.
Proof. induction rows; cbn [total sum]; rewrite ?plus_IZR; congruence. Qed.

Lemma mass_pos rows : rows <> [] -> 0 < mass rows.
Proof.
  unfold mass. induction rows as [|r [|s rows] IH]; [easy..|]. intros _.
  lapply IH; [cbn [total]; lia | easy].
Qed.

Lemma per_weight_real x rows : rows <> [] -> Q2R (per_weight x rows) = (IZR x / IZR (mass rows))%R.
Proof.
  intros Pos%mass_pos. unfold per_weight. rewrite Q2R_div by (unfold Qeq; simpl; lia).
  unfold Q2R. simpl. now rewrite Rinv_1, !Rmult_1_r.
Qed.

Lemma sum_by_key {A K} (test : K -> A -> bool) (key : A -> K) (g : A -> R) keys l :
  (forall k a, test k a = true <-> key a = k) -> NoDup keys ->
    (forall a, In a l -> In (key a) keys) ->
  sum (fun k => sum g (filter (test k) l)) keys = sum g l.
Proof.
  intros Test Distinct. induction l as [|a l IH]; intros Covered; [now apply sum_zero|].
  rewrite (sum_ext _ (fun k => (if test k a then g a else 0) + sum g (filter (test k) l))%R)
    by (intros k _; simpl; destruct (test k a); simpl; lra).
  rewrite sum_plus, IH by (simpl in *; auto). cbn [sum]. f_equal.
  specialize (Covered a (or_introl eq_refl)). clear IH.
  induction Distinct as [|k keys New _ IH]; [easy|]. cbn [sum]. destruct (test k a) eqn:E.
  - apply Test in E. rewrite sum_zero; [lra|]. intros j ?. destruct (test j a) eqn:J; [|easy].
    apply Test in J. congruence.
  - destruct Covered as [->|?%IH]; [|lra]. now rewrite (proj2 (Test _ _) eq_refl) in E.
Qed.

Lemma sum_by_classes (g : Z -> R) rows part : incl part rows ->
  sum (fun r => IZR (heft r) * g (target r))%R part =
  sum (fun k => IZR (mass (of_class k part)) * g k)%R (classes rows).
Proof.
  intros Part. rewrite <- (sum_by_key (fun k r => target r =? k) target _ (classes rows)).
  - apply sum_ext. intros k _. unfold mass. rewrite total_sum, <- sum_scale. apply sum_ext.
    now intros r [_ ->%Z.eqb_eq]%filter_In.
  - intros. apply Z.eqb_eq.
  - apply NoDup_nodup.
  - intros. apply nodup_In, in_map. auto.
Qed.

(** ** The penalties of Legal.v give the usual formulas *)

Theorem gini_loss_is_textbook rows : rows <> [] ->
  loss Gini rows =
    (IZR (mass rows) * (1 - sum (fun k => Q2R (frequency k rows) ^ 2) (classes rows)))%R.
Proof.
  intros Some. pose proof (IZR_lt _ _ (mass_pos _ Some)). unfold loss, penalty.
  rewrite (sum_ext _ _ _ (fun r _ => Rmult_minus_distr_l _ _ _)).
  rewrite sum_minus, sum_scale, <- total_sum.
  rewrite (sum_by_classes (fun k => Q2R (frequency k rows)) rows), Rmult_minus_distr_l
    by apply incl_refl.
  f_equal. rewrite Rmult_comm, <- sum_scale. apply sum_ext. intros k _.
  unfold frequency. rewrite per_weight_real by easy. field. lra.
Qed.

Theorem entropy_loss_is_textbook rows : rows <> [] ->
  loss Entropy rows = (IZR (mass rows) *
    sum (fun k => - Q2R (frequency k rows) * log2 (Q2R (frequency k rows))) (classes rows))%R.
Proof.
  intros Some. pose proof (IZR_lt _ _ (mass_pos _ Some)). unfold loss.
  rewrite (sum_by_classes _ rows), Rmult_comm, <- sum_scale by apply incl_refl. apply sum_ext.
  intros k _.
  unfold penalty, frequency. rewrite per_weight_real by easy. field. lra.
Qed.

(** ** A loss is a cost, plus something for each row *)

Definition fixed (c : criterion) rows (r : row) : R :=
  match c with
  | Gini => IZR (heft r)
  | Entropy => 0
  | SquaredError => IZR (heft r) * IZR (target r - origin rows) ^ 2
  end.

Lemma class_totals rows part :
  map (fun p => total p part) (probes_of Gini rows) =
    map (fun k => mass (of_class k part)) (classes rows).
Proof.
  cbn [probes_of]. rewrite map_map. apply map_ext. intros k. unfold mass, of_class.
  induction part as [|r part IH]; cbn [total filter]; [|rewrite IH; destruct (_ =? _)]; easy.
Qed.

Lemma squares_sum v : IZR (squares v) = sum (fun x => IZR x * IZR x)%R v.
Proof. induction v; cbn [squares sum]; rewrite ?plus_IZR, ?mult_IZR; congruence. Qed.

Lemma real_quadratic x w : real (- x # w, []) = (- IZR x / IZR (Zpos w))%R.
Proof. rewrite real_rational. unfold Q2R. cbn [Qnum Qden]. now rewrite opp_IZR. Qed.

Lemma real_entropy s : real (cost Entropy s) = logs (entropy_terms s).
Proof. unfold real. cbn [cost fst snd]. rewrite RMicromega.Q2R_0. apply Rplus_0_l. Qed.

Lemma loss_from_sums c rows part : incl part rows ->
  loss c part = (sum (fixed c rows) part + real (cost c (sums_of (probes_of c rows) part)))%R.
Proof.
  intros Part. assert (part = [] \/ part <> []) as [->|Some] by (destruct part; auto; now right).
  { cbn [loss sum]. destruct c; rewrite ?real_entropy; unfold cost, entropy_terms, logs;
      rewrite ?real_quadratic, ?squares_sum; cbn [sums_of totals how_heavy mass total sum];
      rewrite !sum_map, sum_zero; try (intros; simpl; ring); simpl; lra. }
  pose proof (mass_pos _ Some) as Pos. pose proof (IZR_lt _ _ Pos). unfold loss.
  destruct c; unfold fixed; rewrite ?real_entropy; unfold cost, entropy_terms;
    rewrite ?real_quadratic, ?logs_cons; cbn [sums_of totals how_heavy]; rewrite Z2Pos.id by easy.
  - unfold penalty. rewrite
      (sum_ext _ _ _ (fun r _ => Rmult_minus_distr_l _ _ _)), sum_minus, sum_scale.
    rewrite (sum_by_classes (fun k => Q2R (frequency k part)) rows) by easy.
    rewrite class_totals, squares_sum, sum_map.
    erewrite (sum_ext _ _ (classes rows))
      by (intros; unfold frequency; rewrite per_weight_real by easy; symmetry; apply Rmult_assoc).
    rewrite sum_scale. lra.
  - change (probes_of Entropy) with (probes_of Gini).
    rewrite class_totals, (sum_zero (fun _ => 0%R)) by easy.
    unfold logs. rewrite !sum_map, (sum_by_classes _ rows) by easy. unfold mass at 2.
    rewrite total_sum, <- sum_scale, (sum_by_classes (fun _ => _) rows), <- sum_plus, Rplus_0_l
      by easy.
    apply sum_ext. intros k _. unfold penalty, frequency. rewrite per_weight_real, opp_IZR by easy.
    destruct (of_class k part) as [|r l]; [change (mass []) with 0; ring|].
    assert (0 < mass (r :: l)) by now apply mass_pos.
    rewrite Z2Pos.id, log2_div by auto using IZR_lt. ring.
  - cbn [probes_of map squares penalty]. set (y := origin rows). set (m := Q2R (mean part)).
    set (s := total _ part).
    assert (Mean : m = (IZR y + IZR s / IZR (mass part))%R).
    { unfold m, mean. rewrite per_weight_real by easy.
      replace (total _ part) with (y * mass part + s); [rewrite plus_IZR, mult_IZR; field; lra|].
      unfold s, mass. clearbody y. clear. induction part; cbn [total]; lia. }
    rewrite (sum_ext _ (fun r => IZR (heft r) * IZR (target r - y) ^ 2 +
      (IZR (heft r * (target r - y)) * (2 * (IZR y - m)) + IZR (heft r) * (IZR y - m) ^ 2))%R)
      by (intros; rewrite mult_IZR, minus_IZR; ring).
    rewrite !sum_plus, !sum_scale, <- !total_sum. fold s (mass part).
    rewrite Mean, Z.add_0_r, mult_IZR. field. lra.
Qed.

(** Each row is in exactly one part. *)
Definition divides (rows : list row) (parts : list (list row)) : Prop :=
  (forall part, In part parts -> incl part rows) /\ forall g, sum (sum g) parts = sum g rows.

Lemma keys_divide {K} (test : K -> row -> bool) key keys rows :
  (forall k r, test k r = true <-> key r = k) -> NoDup keys ->
    (forall r, In r rows -> In (key r) keys) ->
  divides rows (map (fun k => filter (test k) rows) keys).
Proof.
  split; [intros ? (k & <- & _)%in_map_iff; apply incl_filter|].
  intros. rewrite sum_map. now apply (sum_by_key test key).
Qed.

Lemma split_divides given rows parts : split given rows parts -> divides rows parts.
Proof.
  assert (Halves : forall p, divides rows (halves p rows)).
  { split; [intros ? [<-|[<-|[]]]; apply incl_filter|].
    intros. rewrite <- (sum_perm g _ _ (halves_perm p rows)), sum_app. simpl. ring. }
  intros [| |f _]; auto. apply (keys_divide (has f) (value f)); [|apply NoDup_nodup|].
  - intros. unfold has. now destruct value_eq_dec.
  - intros. now apply nodup_In, in_map.
Qed.

Theorem saving_from_sums given rows parts : divides rows parts ->
  let c := impurity given in let sums_of := sums_of (probes_of c rows) in
  saving given rows parts = (real (cost c (sums_of rows)) - real (costs c (map sums_of parts)))%R.
Proof.
  intros [Parts Once] c sums_of. unfold saving. fold c.
  rewrite (sum_ext _ _ parts (fun part Hin => loss_from_sums c rows part (Parts _ Hin))).
  rewrite sum_plus, Once, (loss_from_sums c rows), real_costs, sum_map by apply incl_refl.
  unfold sums_of. ring.
Qed.

(** ** The quick test *)

(** Totals are rounded up past d bits, and weights down past e bits. *)
Fixpoint estimate (d e : Z) (ss : list sums) : option Z :=
  match ss with
  | [] => Some 0
  | s :: rest =>
      match Z.shiftr (how_heavy s) e, estimate d e rest with
      | Zpos w, Some others =>
          Some (others - 16 * squares (map (fun x => Z.shiftr (- Z.abs x) d) (totals s)) / Zpos w
                - 1)
      | _, _ => None
      end
  end.

Definition ceiling (factor q : Q) : Z := Qceiling (factor * q).

Definition surely_above (c : criterion) (enclosure : bool -> positive -> Z) rows (bar : amount) :
    list sums -> bool :=
  match c, bar with
  | Entropy, (q, l) =>
      let top := ceiling 65536 q - lower enclosure (times (-1) l) in
      fun ss => top <? fold_right (fun s => Z.add (lower enclosure (entropy_terms s))) 0 ss
  | _, (q, []) =>
      let spread := match c with Gini => mass rows | _ =>
        let y := origin rows in total (fun r => heft r * Z.abs (target r - y)) rows end in
      let d := Z.max 0 (Z.log2 spread - 11) in
      let e := Z.max 0 (Z.log2 (mass rows) - 15) in
      let top := ceiling (16 * 2 ^ e # Z.to_pos (2 ^ d * 2 ^ d)) q in
      fun ss => match estimate d e ss with Some least => top <? least | None => false end
  | _, _ => fun _ => false
  end.

Lemma ceiling_ge factor q : (Q2R factor * Q2R q <= IZR (ceiling factor q))%R.
Proof.
  rewrite <- Q2R_mult. eapply Rle_trans; [apply Qle_Rle, Qle_ceiling|].
  unfold Q2R at 1, ceiling. cbn [Qnum Qden inject_Z]. lra.
Qed.

Lemma estimate_le d e ss : 0 <= d -> 0 <= e -> forall least, estimate d e ss = Some least ->
  (IZR least * IZR (2 ^ d * 2 ^ d) <= IZR (16 * 2 ^ e) * real (costs Gini ss))%R.
Proof.
  intros Hd He. assert (D : 0 < 2 ^ d) by now apply Z.pow_pos_nonneg.
  assert (E : 0 < 2 ^ e) by now apply Z.pow_pos_nonneg. rewrite real_costs.
  induction ss as [|s ss IH]; cbn [estimate sum]; [intros ? [= <-]; lra|].
  destruct (Z.shiftr _ e) as [|w|] eqn:W; try easy.
  destruct (estimate d e ss) as [others|]; [|easy].
  specialize (IH _ eq_refl). set (a := squares _). intros least Least.
  replace least with (others - (16 * a / Zpos w + 1)) by (rewrite Z.sub_add_distr; congruence).
  assert (A : 0 <= squares (totals s) <= a * (2 ^ d * 2 ^ d)).
  { subst a. clear - D Hd. induction (totals s) as [|x v IH]; cbn [map squares]; [lia|].
    rewrite Z.shiftr_div_pow2 by easy. pose proof (Z.mul_div_le (- Z.abs x) _ D).
    enough (0 <= x * x <= (2 ^ d * (- Z.abs x / 2 ^ d)) * (2 ^ d * (- Z.abs x / 2 ^ d))) by lia.
    generalize dependent (2 ^ d * (- Z.abs x / 2 ^ d)). clear. nia. }
  rewrite Z.shiftr_div_pow2 in W by easy. pose proof (Z.mul_div_le (how_heavy s) _ E) as Heavy.
  rewrite W in Heavy. pose proof (Z.mul_succ_div_gt (16 * a) (Zpos w) eq_refl) as Up.
  unfold Z.succ in Up. set (b := _ + 1) in *. set (dd := 2 ^ d * 2 ^ d) in *.
  assert (0 < dd) by nia.
  assert (Cross : 16 * 2 ^ e * squares (totals s) <= b * dd * how_heavy s).
  { clearbody a b dd. clear - A Up Heavy E H. assert (0 <= a) by nia. assert (0 <= b * dd) by nia.
    assert (16 * squares (totals s) <= b * dd * Zpos w) by nia.
    transitivity (b * dd * (2 ^ e * Zpos w)); [nia | now apply Z.mul_le_mono_nonneg_l]. }
  assert (Pos : 0 < how_heavy s) by nia. cbn [cost] in *.
  rewrite real_quadratic, Z2Pos.id, minus_IZR by easy.
  apply IZR_le in Cross. apply IZR_lt in Pos.
  rewrite (mult_IZR (_ * _)), (mult_IZR (b * dd)), (mult_IZR b) in Cross.
  apply (Rmult_le_compat_r (/ IZR (how_heavy s))) in Cross; [|auto with real].
  rewrite Rinv_r_simpl_l in Cross; lra.
Qed.

Theorem surely_above_sound c enclosure rows bar ss : encloses 16 enclosure ->
  surely_above c enclosure rows bar ss = true -> (real bar < real (costs c ss))%R.
Proof.
  intros Encloses. destruct bar as [q l].
  assert (Quadratic : forall d e, 0 <= d -> 0 <= e ->
    match estimate d e ss with
    | Some least => ceiling (16 * 2 ^ e # Z.to_pos (2 ^ d * 2 ^ d)) q <? least
    | None => false
    end = true -> (real (q, []) < real (costs Gini ss))%R).
  { intros d e Hd He. destruct (estimate d e ss) as [least|] eqn:E; [|easy].
    apply estimate_le in E; [|easy..]. intros Top%Z.ltb_lt%IZR_lt.
    apply (Rle_lt_trans _ _ _ (ceiling_ge _ _)) in Top. rewrite real_rational.
    assert (D : 0 < 2 ^ d * 2 ^ d) by (apply Z.mul_pos_pos; now apply Z.pow_pos_nonneg).
    assert (0 < IZR (16 * 2 ^ e))%R by (apply IZR_lt; pose proof (Z.pow_pos_nonneg 2 e); lia).
    unfold Q2R at 1 in Top. cbn [Qnum Qden] in Top. rewrite Z2Pos.id in Top by easy.
    apply IZR_lt in D.
    apply (Rmult_lt_compat_r _ _ _ D) in Top.
    replace (_ * _ * Q2R q * _)%R with (IZR (16 * 2 ^ e) * Q2R q)%R in Top by (field; lra). nra. }
  destruct c; cbn [surely_above]. 1,3: destruct l; [apply Quadratic; lia | easy].
  intros Top%Z.ltb_lt%IZR_lt. rewrite minus_IZR in Top. pose proof (ceiling_ge 65536 q) as Ceiling.
  pose proof (lower_le 16 _ (times (-1) l) Encloses) as Upper. rewrite logs_times in Upper.
  set (least := fold_right _ 0 ss) in Top. enough (IZR least <= 2 ^ 16 * real (costs Entropy ss))%R.
  { unfold real at 1. unfold Q2R at 1 in Ceiling. cbn [Qnum Qden fst snd] in *. lra. }
  subst least. rewrite real_costs. clear - Encloses.
  induction ss as [|s ss IH]; cbn [fold_right sum]; [lra|].
  rewrite plus_IZR, real_entropy. pose proof (lower_le 16 _ (entropy_terms s) Encloses). lra.
Qed.
