#!/usr/bin/env bash
# DeepSpeech's network, features and training, from its own options and files.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"
. "$JEBENA_ROOT/egs/common/flags.sh"

declare_flags <<'TABLE'
train_files           -             -                        CSV files, or Common Voice's TSV files, separated by commas
dev_files             -             -                        They choose the best model
test_files            -             -                        They are scored; without any, the dev files are
alphabet_config_path  -             path                     By default, the characters of the transcripts
skip_bad              false         data:skip-bad            Leave out training audio that cannot be read
feature_cache         -             path                     A folder, which runs may share
augment               -             many                     name[key=value,...]; may be repeated
audio_sample_rate     -             init:sample-rate         Other audio is resampled (16000)
feature_win_len       -             init:window-ms           In milliseconds (32)
feature_win_step      -             init:step-ms             In milliseconds (20)
normalize             -             init:normalize           The features of each utterance: none, utterance or dimension (none)

n_hidden              2048          network:n-hidden         The width of the layers
dropout_rate          0.05          network:dropout-rate     After each dense layer
dropout_rate2         -             network:dropout-rate2    After the second, if that differs
dropout_rate3         -             network:dropout-rate3    After the third
dropout_rate6         -             network:dropout-rate6    After the one that follows the LSTM
relu_clip             20.0          network:relu-clip        The greatest activation
layer_norm            false         network:layer-norm       Normalise after each activation

epochs                75            train:epochs             In all, counting those of an earlier run that this one continues
train_batch_size      1             train:batch-size         Utterances for each update
learning_rate         0.001         train:learning-rate      Adam's
beta1                 0.9           train:beta1              The memory of its mean
beta2                 0.999         train:beta2              The memory of its variance
epsilon               1e-8          train:epsilon            What it adds to the deviation
early_stop            false         -                        Stop when the dev loss no longer falls
es_epochs             25            -                        After so many epochs
es_min_delta          0.05          train:min-delta          A smaller fall counts as none
reduce_lr_on_plateau  false         -                        Go back to the best model and cut the rate
plateau_epochs        10            -                        After so many epochs without a gain
plateau_reduction     0.1           train:plateau-reduction  By this factor
random_seed           -             -                        The same as --seed
num_jobs              1             train:num-jobs           Jobs whose models are averaged
max_memory            -             train:max-memory         For each job, such as 3G; the model is the same
dry_run               false         -                        Stop before the training, with its plan of memory, disk and time

checkpoint_dir        -             path                     Where the training is kept (WORK/exp/deepspeech)
load_checkpoint_dir   -             path                     Another training, or a model file, to start from or to score
save_checkpoint_dir   -             path                     Where the new training is kept
load_train            auto          -                        Which model of another training to start from: best, last or auto
load_evaluate         auto          -                        Which to score when there is no training
drop_source_layers    0             init:drop-source-layers  So many last layers start afresh, and the alphabet may differ
checkpoint_secs       600           train:checkpoint-interval  Between checkpoints
max_to_keep           5             train:max-to-keep        Checkpoints
summary_dir           -             path                     For TensorBoard's event files
export_dir            -             path                     Gets the finished model, as one file
export_file_name      output_graph  -                        Its name, before .mdl

scorer_path           -             path                     A .scorer, a KenLM binary or an ARPA file; without one, decoding is greedy
lm_binary_path        -             path                     The same
lm_alpha              0.93          search:lm-weight         The weight of the language model
lm_beta               1.18          search:word-score        The score of each word
beam_width            1024          search:beam-size         Hypotheses at each frame
tune_lm               false         -                        Choose lm_alpha and lm_beta on the dev files

train_cudnn           false         ignored
load_cudnn            false         ignored
use_allow_growth      false         ignored
show_progressbar      true          ignored
log_placement         false         ignored
force_initialize_learning_rate false ignored
lm_trie_path          -             ignored
log_level             -             ignored
dev_batch_size        -             ignored
test_batch_size       -             ignored
export_batch_size     -             ignored
cache_for_epochs      -             ignored
read_buffer           -             ignored
inter_op_parallelism_threads -      ignored
intra_op_parallelism_threads -      ignored
automatic_mixed_precision false     fixed
bytes_output_mode     false         fixed
export_tflite         false         fixed
limit_train           0             fixed
limit_dev             0             fixed
limit_test            0             fixed
TABLE
usage="Trains, scores and exports a DeepSpeech model. docs/letters.md has the details.
Usage: run.sh --train_files train.csv [--dev_files dev.csv] [--test_files test.csv] [options]
$flags_help
  --trainer.NAME X                 Any other option of steps/letters/train.sh
  --flagfile FILE                  More options, one on a line

Nothing is downloaded. With --corpus, relative data files start there, and the default is its train, dev and test files."

start=$PWD
parse_flags "$@"
set -- ${flag[random_seed]:+--seed "${flag[random_seed]}"} "${recipe_arguments[@]}"
. stages.sh
dry_run=${flag[dry_run]}
. "$JEBENA_ROOT/egs/common/letters.sh"
system=deepspeech

# A release of Common Voice may have a set with no rows.
find_corpus_files() {
  local set file
  for set in train dev test; do
    for file in "$corpus/$set".{tsv,csv}; do
      if [[ -f $file && $(grep -c . "$file") -gt 1 ]]; then flag[${set}_files]=${file##*/}; fi
    done
  done
}

# format_of FILES
format_of() { [[ ${1,,} == *.tsv* ]] || echo deepspeech; }

# model_in FOLDER_OR_FILE best|last|auto
model_in() {
  local name names=("$2")
  [[ $2 =~ ^(best|last|auto)$ ]] || die "--load_train and --load_evaluate take best, last or auto, not '$2'"
  if [[ -f $1 ]]; then echo "$1" && return; fi
  [[ $2 != auto ]] || names=(final best last)
  for name in "${names[@]}"; do
    if [[ -f $1/$name.mdl ]]; then echo "$1/$name.mdl" && return; fi
  done
  die "$1 has no ${names[-1]}.mdl; give --train_files, or the folder of a training. TensorFlow's checkpoints cannot be read"
}

if [[ -n $corpus && -z ${flag[train_files]}${flag[dev_files]}${flag[test_files]} ]]; then find_corpus_files; fi
for set in train dev test; do
  if [[ -n ${flag[${set}_files]} ]]; then add_set $set "${corpus:-$start}" "${flag[${set}_files]}"; fi
done
train_set=${flag[train_files]:+train}
dev_sets=(${flag[dev_files]:+dev})
scored_sets=("${dev_sets[@]}")
[[ -z ${flag[test_files]} ]] || scored_sets=(test)

dir=${flag[save_checkpoint_dir]:-${flag[checkpoint_dir]}}
load_dir=${flag[load_checkpoint_dir]:-${flag[checkpoint_dir]:-$dir}}
source_model=
if [[ -z $train_set ]]; then
  $list_stages || model=$(model_in "${load_dir:-$work/exp/$system}" "${flag[load_evaluate]}")
elif [[ $load_dir != "$dir" ]]; then
  source_model=$(model_in "$load_dir" "${flag[load_train]}")
  init_options+=(--source-model="$source_model") init_inputs+=("$source_model")
elif [[ -v given[load_train] && ${flag[load_train]} != last && ${flag[load_train]} != auto ]]; then
  die "a training goes on from its last checkpoint; for --load_train ${flag[load_train]}, give another --save_checkpoint_dir"
elif ((flag[drop_source_layers] != 0)); then
  die "--drop_source_layers needs a --load_checkpoint_dir, and another --save_checkpoint_dir"
fi

# A model that is loaded whole brings its alphabet and its network.
alphabet=${flag[alphabet_config_path]} derived=
if [[ -n $train_set && -z $alphabet && (-z $source_model || ${flag[drop_source_layers]} != 0) ]]; then
  alphabet=data/local/alphabet.txt derived=true
fi
if [[ -n $alphabet ]]; then init_options+=(--alphabet="$alphabet") init_inputs+=("$alphabet"); fi
if [[ -z $source_model ]] || any_given network; then options_for network init_options; fi
options_for init init_options

options_for data data_options
feature_cache=${flag[feature_cache]}
add_augmentations "$start" "${flag[augment]}"
options_for train train_options
train_options+=(--optimizer=adam --summary-dir="${flag[summary_dir]}")
if ${flag[early_stop]}; then train_options+=(--early-stop-epochs="${flag[es_epochs]}"); fi
if ${flag[reduce_lr_on_plateau]}; then train_options+=(--plateau-epochs="${flag[plateau_epochs]}"); fi
[[ $precision == auto ]] || train_options+=(--precision="$precision")
train_options+=("${trainer_arguments[@]}")
check_trainer_options "${train_options[@]}"

lm=${flag[scorer_path]:-${flag[lm_binary_path]}} tune=${flag[tune_lm]}
$list_stages || need_files ${lm:+"$lm"} ${flag[alphabet_config_path]:+"$alphabet"}
if $tune && [[ -z $lm || -z ${flag[dev_files]} ]]; then die "--tune_lm needs --scorer_path and --dev_files"; fi
options_for search search_options
export_file=${flag[export_dir]:+${flag[export_dir]}/${flag[export_file_name]}.mdl}

import_stage "$start" "$(format_of "${flag[train_files]}${flag[dev_files]}${flag[test_files]}")"
stage_if "$derived" 2 "the alphabet, unless one is given" --in "${set_names[@]/#/data/}" --out "$alphabet" \
  -- derive_alphabet "$alphabet" "${set_names[@]}"
letter_stages
