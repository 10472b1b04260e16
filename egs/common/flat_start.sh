# The stages of a chain model that needs no GMM (Hadian, Sameti, Povey and Khudanpur, "End-to-end speech recognition
# using lattice-free MMI", 2018). Sourced after chain.sh, whose functions they use. The recipe's conf/ holds
# flat_start.xconfig, and its run.sh sets
#   flat_start_tree      mono or biphone
#   flat_start_options   an array, for steps/nnet3/chain/train.sh
# shellcheck shell=bash disable=SC2034,SC2154

train_flat_start() {
  "$JEBENA_ROOT/steps/nnet3/chain/train.sh" --cmd "$cmd" --max-memory "$max_memory" --use-gpu "$use_gpu" \
    --trainer.precision auto \
    --flat-start true "$@" --feat-dir data/train_sp_hires --tree-dir "$tree_dir" --dir "$dir"
}

# flat_start_stages AUDIO_FOLDER: in place of gmm_stages and chain_stages, with the numbers of the latter.
flat_start_stages() {
  dir=exp/chain/flat_start tree_dir=exp/chain/flat_start_tree xconfig=$conf/flat_start.xconfig
  network_input_stages "$1"
  # Records of their own, so that both kinds of model can stay up to date in one work folder.
  records+=/flat_start
  $list_stages || mkdir -p "$records"
  run_stage 13 "the tree and the transcripts' graphs" --in data/train_sp_hires data/lang_chain --out "$tree_dir" \
    -- step nnet3/chain/prepare_flat_start.sh --type "$flat_start_tree" data/train_sp_hires data/lang_chain "$tree_dir"
  train_and_decode_stages train_flat_start "$tree_dir" "${flat_start_options[@]}"
}
