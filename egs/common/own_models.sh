# The models of a user's own corpus, on top of chain.sh and own_language.sh. Whatever is chosen is chosen on
# data/tune, which no model is trained on; the scored set is decoded once with each.
# shellcheck shell=bash disable=SC2154

# decode_held_out SCRIPT LANG MODEL_DIR NAME DATA OPTION...: writes graph_NAME and decode_NAME.
decode_held_out() {
  mkgraph.sh "${graph_options[@]}" "$2" "$3" "$3/graph_$4"
  step "$1" "${@:6}" "$3/graph_$4" "$5" "$3/decode_$4"
}

# The GMMs only have to align, so they are decoded quickly.
quick_search=(--beam 11 --lattice-beam 4 --max-active 2000)

align_and_judge() {
  local heard=exp/mono/decode_tune
  step align_si.sh data/train data/lang exp/mono exp/mono_ali
  decode_held_out decode.sh data/lang_tune exp/mono tune data/tune "${quick_search[@]}" >/dev/null
  judge-decoding --print-args=false ark:data/tune/text ark:$heard/scoring_kaldi/best.txt $heard/diagnosis ||
    die "stopping before the long part of the run; '--stage 7' would go on all the same"
}

# train_gmms LEAVES GAUSSIANS. Spliced frames see past an echo, where deltas do not.
train_gmms() {
  # After an interruption, the stage finds the model that it had finished.
  [[ -f exp/tri/final.mdl ]] || train_triphones "$1" "$2"
  step align_si.sh data/train data/lang exp/tri exp/tri_ali
  train_lda_mllt.sh --cmd "$cmd" "$1" "$2" data/train data/lang exp/tri_ali exp/lda
}

# score_gmm SET
score_gmm() {
  decode_held_out decode.sh data/lang_tune exp/tri tune data/tune "${quick_search[@]}" --scoring-opts "--smooth true"
  mkgraph.sh "${graph_options[@]}" data/lang_test exp/tri exp/tri/graph
  step decode.sh "${quick_search[@]}" --scoring-opts "--tuned-on exp/tri/decode_tune" \
    exp/tri/graph "data/$1" "exp/tri/decode_$1"
}

# multiply_speech SECONDS_WITHOUT_SPEECH RATE
multiply_speech() {
  "$JEBENA_ROOT/utils/data/perturb_data_dir_speed_3way.sh" data/train data/local/speeds
  add-non-speech --print-args=false --seconds="$1" --rate="$2" data/local/speeds data/train_sp
  gmm_features train_sp
}

# augmented_features SET SEED SHARE: as network_features, with simulated rooms and noises for that share.
augmented_features() {
  local set
  for set in train_sp tune "$1"; do copy_data_dir.sh --audio-only true "data/$set" "data/${set}_hires"; done
  "$JEBENA_ROOT/utils/data/perturb_data_dir_volume.sh" --seed "$2" data/train_sp_hires
  perturb-data-rooms --print-args=false --seed="$2" --room-share="$3" --noise-share="$3" data/train_sp_hires >/dev/null
  for set in train_sp tune "$1"; do
    make_mfcc.sh --nj "$nj" --cmd "$cmd" --mfcc-config "$conf/mfcc_hires.conf" "data/${set}_hires" exp/features/log
  done
}

# choose_search UNITS...: writes the best of those to $dir/graph/units. $dir/graph is of words whatever is
# chosen, for Vosk.
choose_search() {
  local kind
  for kind; do
    decode_held_out nnet3/decode.sh "$(lang_of "$kind")_tune" "$dir" "tune_$kind" data/tune_hires "${decode_device[@]}" \
      --scoring-opts "--smooth true --min-lmwt 5 --max-lmwt 20 --word-ins-penalty -2.0,-1.5,-1.0,-0.5,0.0,0.5,1.0,1.5"
  done
  kind=$(for kind; do
    awk -v kind="$kind" '{ print $4, kind }' "$dir/decode_tune_$kind/scoring_kaldi/best_wer"
  done | sort -s -n -k 1,1 | awk 'NR == 1 { print $2 }')
  mkgraph.sh "${graph_options[@]}" data/lang_test "$dir" "$dir/graph"
  [[ $kind == words ]] || mkgraph.sh "${graph_options[@]}" data/lang_pieces_test "$dir" "$dir/graph_pieces"
  echo "$kind" >"$dir/graph/units"
  (($# == 1)) || echo "On the held-out utterances, $kind do best"
}

# score_network SET
score_network() {
  local kind graph=$dir/graph mbr=true
  kind=$(<"$graph/units")
  # Many spellings share the probability of a new word, so the fewest expected errors would always leave it out.
  [[ $kind == words ]] || graph+=_pieces mbr=false
  step nnet3/decode.sh "${decode_device[@]}" \
    --scoring-opts "--cer true --decode-mbr $mbr --tuned-on $dir/decode_tune_$kind" "$graph" "data/${1}_hires" "$dir/decode_$1"
}

# write_bundle SET
write_bundle() { jebena-export --print-args=false --decode="$dir/decode_$1" "$dir" exp/bundle; }

# own_gmm_stages AUDIO_STAMP
own_gmm_stages() {
  run_stage 4 "MFCCs and their statistics" --in "$1" "$conf/mfcc.conf" data/{train,tune,"$scored"}/{wav.scp,utt2spk} \
    --out data/{train,tune,"$scored"}/{feats.scp,cmvn.scp,data} --shared exp/features/log \
    --scratch data/{train,tune,"$scored"}/{utt2dur,utt2num_frames,feature_settings} -- gmm_features train tune "$scored"
  run_stage 5 "monophone GMMs" --in data/train data/lang --model exp/mono \
    -- step train_mono.sh --find-pauses true --totgauss "$mono_gaussians" data/train data/lang exp/mono
  run_stage 6 "monophone alignments, and whether anything was learnt" --in data/{train,tune,lang,lang_tune} exp/mono \
    --out exp/mono_ali exp/mono/{graph,decode}_tune -- align_and_judge
  run_stage 7 "triphone GMMs: on deltas, and with LDA+MLLT" --in data/train data/lang exp/mono_ali --out exp/tri_ali \
    --model exp/{tri,lda} -- train_gmms "$tri_leaves" "$tri_gaussians"
  run_stage 8 "decoding with the triphone GMMs" --in data/{lang_tune,lang_test,tune,"$scored"} exp/tri \
    --out exp/tri/{graph,graph_tune,decode_tune} --decode "exp/tri/decode_$scored" -- score_gmm "$scored"
}

# own_input_stages AUDIO_STAMP RATE
own_input_stages() {
  run_stage 9 "speed perturbation, and sounds that are not speech" \
    --in "$1" "$conf/mfcc.conf" data/train/{wav.scp,utt2spk,text} --out data/train_sp --scratch data/local/speeds \
    --shared exp/features/log -- multiply_speech "$non_speech_seconds" "$2"
  run_stage 10 "the network's MFCCs, with other volumes, and any rooms and noises" \
    --in "$1" "$conf/mfcc_hires.conf" data/{train_sp,tune,"$scored"}/{wav.scp,utt2spk,text} \
    --out data/{train_sp,tune,"$scored"}_hires --shared exp/features/log \
    -- augmented_features "$scored" "$seed" "$rooms"
}

# own_chain_stages AUDIO_STAMP RATE UNITS...
own_chain_stages() {
  own_input_stages "$1" "$2"
  topology_stage
  numerator_stages align_lats.sh exp/lda
  training_stages train_network exp/tri_lats_sp "${train_options[@]}"
  own_search_stages "${@:3}"
}

# own_search_stages UNITS...
own_search_stages() {
  local kind langs=(data/lang_test) tunings=()
  for kind; do
    langs+=("$(lang_of "$kind")"_{tune,test})
    tunings+=("$dir/decode_tune_$kind/scoring_kaldi/best_wer")
  done
  run_stage 16 "choosing the units and weights on held-out utterances; the decoding graph" \
    --in "${langs[@]}" data/tune_hires "$dir"/{final.mdl,tree} \
    --out "$dir"/{graph,graph_pieces,{graph,decode}_tune_{words,pieces}} -- choose_search "$@"
  run_stage 17 "decoding with the network" --in "data/${scored}_hires" "$dir" "$dir/graph" "${langs[@]}" "${tunings[@]}" \
    --decode "$dir/decode_$scored" -- score_network "$scored"
  run_stage 18 "the bundle" --in "$dir" "$dir/graph" "${langs[@]}" "$dir/decode_$scored/scoring_kaldi/best_wer" \
    --out exp/bundle -- write_bundle "$scored"
}
