#!/usr/bin/env bash
# wav2letter's networks, features, criteria and decoder, from its own modes, flags and files.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/path.sh"
. "$JEBENA_ROOT/egs/common/flags.sh"

declare_flags <<'TABLE'
datadir             -      path                      Where relative lists and folders start (--corpus, or the current folder)
train               -      -                         Lists or numbered folders, separated by commas; also .csv, .tsv and data directories
valid               -      -                         The same, each perhaps after a name and a colon
test                -      -                         They are scored; without any, the valid sets are
tokensdir           -      path                      Where the tokens are
tokens              -      -                         By default, the characters of the transcripts
lexicon             -      path                      The spellings of words; in decoding, the words that may be said
wordseparator       -      labels:wordseparator      The token between words (|)
surround            -      labels:surround           A token for both ends of every target
replabel            0      labels:replabel           How many repetition labels
criterion           asg    labels:criterion          ctc or asg
skip_bad            false  data:skip-bad             Leave out training audio that cannot be read
feature_cache       -      path                      A folder, which runs may share
augment             -      many                      name[key=value,...]; may be repeated
filterbanks         -      init:filters              How many mel filters (40)
samplerate          -      init:sample-rate          Other audio is resampled (16000)
framesizems         -      init:window-ms            The length of a frame (25)
framestridems       -      init:step-ms              The time between frames (10)

archdir             -      path                      Where the .arch file is
arch                -      -                         By default the tutorial's, conf/tutorial.arch
transdiag           0.0    init:transdiag            ASG's first score for staying on a label
drop_source_layers  0      init:drop-source-layers   With fork, so many last layers start afresh, and the tokens may differ
source_model        -      path                      What fork sets, and continue remembers

iter                25     -                         How long to train in all, counting an earlier run that this one continues
iter_unit           auto   -                         Of iter, stepsize and linseg: epochs, updates, or auto (epochs if iter is up to 1000)
batchsize           1      train:batch-size          Utterances for each update
netoptim            sgd    train:optimizer           sgd, adam or adamw
lr                  1.0    train:learning-rate       The network's rate
lrcrit              0.0    train:transition-rate     That of ASG's transitions
momentum            0.0    train:momentum            Of sgd
weightdecay         0.0    train:weight-decay        Of the network's weights
adambeta1           -      train:beta1               Of adam (0.9)
adambeta2           -      train:beta2               Of adam (0.999)
optimepsilon        -      train:epsilon             Of adam (1e-8)
maxgradnorm         0.0    train:max-grad-norm       A larger gradient is scaled down to this; 0 for never
onorm               none   train:onorm               Divide each loss by a length: none, target or input
sqnorm              false  train:sqnorm              By its square root instead
warmup              0      train:warmup-updates      The rates rise over so many updates
gamma               1.0    -                         What the rates are multiplied by,
stepsize            0      -                         and how often
linseg              0      -                         How long ASG first trains on an even segmentation
reportiters         0      train:report-iters        Updates between report lines; 0 for one every 10 seconds
validiters          0      train:valid-iters         Updates between validations, besides that at each epoch's end
nthread             1      -                         Threads that prepare features
num_jobs            1      train:num-jobs            Jobs whose models are averaged
max_memory          -      train:max-memory          For each job, such as 3G; the model is the same
dry_run             false  -                         Stop before the training, with its plan of memory, disk and time
rundir              -      path                      The training is kept in RUNDIR/RUNNAME (WORK/exp/wav2letter)
runname             -      -                         See --rundir
export_dir          -      path                      Gets the finished model, as the one file model.mdl

am                  -      path                      The model, or its run's folder, for decode and test
lm                  -      path                      An ARPA file or a KenLM binary
decodertype         -      -                         What its n-grams are made of: wrd or tkn (told by its words)
lmweight            -      -                         The weight of its log10 probabilities (2.3)
wordscore           -      search:word-score         The score of each word (1 with --lm)
silweight           -      search:silence-score      The score of each frame of the separator (0)
silscore            -      search:silence-score      The same
beamsize            2500   search:beam-size          Hypotheses at each frame
beamscore           -      search:beam-threshold     How far below the best they may score (25)
beamthreshold       -      search:beam-threshold     The same
tune_lm             false  -                         Choose lmweight and wordscore on the first valid set

input               -      ignored
target              -      ignored
listdata            false  ignored
memstepsize         -      ignored
pcttraineval        -      ignored
logtostderr         false  ignored
minloglevel         -      ignored
nthread_decoder     -      ignored
emission_dir        -      ignored
sclite              -      ignored
smearing            -      ignored
show                false  ignored
showletters         false  ignored
mfsc                true   fixed
mfcc                false  fixed
pow                 false  fixed
channels            1      fixed
critoptim           sgd    fixed
enable_distributed  false  fixed
usewordpiece        false  fixed
eostoken            false  fixed
lmtype              kenlm  fixed
unkweight           -inf   fixed
unkscore            -inf   fixed
maxload             -1     fixed
TABLE
usage="Trains and decodes wav2letter's models. docs/letters.md has the details.
Usage: run.sh train [flags]
       run.sh continue RUN_FOLDER [flags]    Goes on, with that run's flags under the new ones
       run.sh fork MODEL [flags]             A new run from a model or a run's folder, with that run's flags likewise
       run.sh decode --am MODEL [flags]      Beam search with --lm or --lexicon; 'test' in its place is greedy
$flags_help
  --trainer.NAME X                 Any other option of steps/letters/train.sh
  --flagsfile FILE                 More flags, one on a line

Nothing is downloaded."

# model_in FOLDER_OR_FILE
model_in() {
  local file
  for file in "$1" "$1"/{final,best,last}.mdl; do
    if [[ -f $file ]]; then absolute "$file" && return; fi
  done
  die "$1 is neither a model nor the folder of a run that has one"
}

# take_saved_flags FILE: the folder of a run may be somebody else's, and cannot say what runs the jobs, or where.
take_saved_flags() {
  take_flags_file "$1"
  [[ " ${recipe_arguments[*]} ${trainer_arguments[*]}" != *\ --@(cmd|work)[\ =]* ]] ||
    die "$1 has --cmd or --work, which no run saves; give those on the command line"
}

# inherit_flags FILE: all but where the source was kept, and what its network was made from.
inherit_flags() {
  local name
  [[ -f $1 ]] || return 0
  take_saved_flags "$1"
  for name in rundir runname export_dir arch archdir drop_source_layers; do
    flag[$name]=${flag_default[$name]}
    unset "given[$name]"
  done
}

start=$PWD mode=train
if [[ ${1:--} != -* ]]; then mode=$1 && shift; fi
case $mode in
  train | decode | test) ;;
  continue | fork)
    [[ ${1:--} != -* ]] || die "$mode needs a folder or a model after it; see --help"
    if [[ $mode == continue ]]; then
      [[ -f $1/flags.cfg ]] || die "$1 is not the folder of a run: it has no flags.cfg"
      take_saved_flags "$1/flags.cfg"
      set -- "$@" --rundir="$1" --runname=
    else
      source_model=$(model_in "$1")
      inherit_flags "${source_model%/*}/flags.cfg"
      set -- "$@" --source_model="$source_model"
    fi
    shift
    ;;
  *) die "the mode must be train, continue, fork, decode or test, not '$mode'" ;;
esac
earlier_labels=()
options_for labels earlier_labels
parse_flags "$@"
set -- "${recipe_arguments[@]}"
. stages.sh
dry_run=${flag[dry_run]}
. "$JEBENA_ROOT/egs/common/letters.sh"
system=wav2letter

# in_folder FOLDER FILE
in_folder() { if [[ -z $2 || $2 == /* ]]; then echo "$2"; else echo "${1:-$start}/$2"; fi; }

# add_named_sets LIST ARRAY: each item is "name:source", or a source that gives its own name.
add_named_sets() {
  local -n names=$2
  local items item name
  IFS=, read -ra items <<<"$1"
  for item in "${items[@]}"; do
    name=$(basename "${item%%:*}")
    add_set "${name%.lst}" "${flag[datadir]}" "${item#*:}"
    names+=("$set_name")
  done
}

# with_saved_flags COMMAND...: their paths are absolute, so that continue and fork work from any folder.
with_saved_flags() {
  local name earlier=''
  if [[ -f $dir/flags.cfg ]]; then earlier=$(<"$dir/flags.cfg"); fi
  {
    for name in "${flag_names[@]}"; do
      if [[ -v given[$name] && ${flag_use[$name]} != ignored && $name != dry_run ]]; then echo "--$name=${flag[$name]}"; fi
    done
    echo "--seed=$seed"
    for name in "${trainer_arguments[@]}"; do echo "--trainer.${name#--}"; done
  } | replace "$dir/flags.cfg"
  "$@" && return
  # Flags that the trainer refused are not the run's.
  [[ -z $earlier || $dir/last.mdl -nt $dir/flags.cfg ]] || replace "$dir/flags.cfg" <<<"$earlier"
  return 1
}

choose_model() {
  local tokens=${flag[tokens]} arch=${flag[arch]} source=${flag[source_model]} labels=() file
  if [[ -z $source ]]; then arch=${arch:-$recipe/conf/tutorial.arch}; fi
  if [[ -n $tokens ]]; then
    init_options+=(--tokens="$tokens")
  elif [[ -z $source || ${flag[drop_source_layers]} != 0 ]]; then
    tokens=data/local/alphabet.txt derived=true
    init_options+=(--alphabet="$tokens")
  fi
  # Without tokens a fork has its source's labels, and letter-init refuses a change to them.
  options_for labels labels
  if [[ -n $tokens || ${labels[*]} != "${earlier_labels[*]}" ]]; then init_options+=("${labels[@]}"); fi
  options_for init init_options
  init_options+=(--arch="$arch" --lexicon="${flag[lexicon]}" --source-model="$source")
  for file in "$tokens" "$arch" "${flag[lexicon]}" "$source"; do init_inputs+=(${file:+"$file"}); done
}

# The meaning of --iter changed in 2020, and people have flags files of both kinds.
choose_schedule() {
  local unit=${flag[iter_unit]} linseg=${flag[linseg]} utterances=0
  if [[ $unit == auto ]]; then
    if ((flag[iter] <= 1000)); then unit=epochs; else unit=updates; fi
    $list_stages || say "--iter=${flag[iter]} is taken as a number of $unit; --iter_unit chooses epochs or updates"
  fi
  case $unit in
    epochs)
      train_options+=(--epochs="${flag[iter]}")
      if [[ -f data/train/utt2spk ]]; then utterances=$(wc -l <data/train/utt2spk); fi
      ((flag[batchsize] < 1)) || linseg=$((linseg * ((utterances + flag[batchsize] - 1) / flag[batchsize])))
      ;;
    updates) train_options+=(--epochs=0 --max-updates="${flag[iter]}") ;;
    *) die "--iter_unit takes epochs, updates or auto, not '$unit'" ;;
  esac
  train_options+=(--linseg-updates="$linseg" --loader-threads=$((flag[nthread] > 1 ? flag[nthread] : 1)))
  if ((flag[stepsize] > 0)); then
    train_options+=(--decay=step "--decay-$unit=${flag[stepsize]}" --decay-factor="${flag[gamma]}")
  fi
}

choose_search() {
  [[ $mode != test ]] || return 0
  lm=${flag[lm]} tune=${flag[tune_lm]}
  if [[ -n $lm || $mode == decode ]]; then lexicon=${flag[lexicon]}; fi
  [[ $mode != decode || -n $lm$lexicon ]] || die "decode needs --lm or --lexicon; the mode test decodes greedily"
  if $tune && [[ -z $lm || -z ${flag[valid]} ]]; then die "--tune_lm needs --lm and --valid"; fi
  if [[ -n ${flag[lmweight]} ]]; then
    [[ ${flag[lmweight]} =~ ^[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?$ ]] || die "--lmweight takes a number, not '${flag[lmweight]}'"
    search_options+=(--lm-weight="$(awk -v w="${flag[lmweight]}" 'BEGIN { print w / log(10) }')")
  fi
  case ${flag[decodertype]} in
    '') ;;
    wrd) search_options+=(--lm-unit=word) ;;
    tkn) search_options+=(--lm-unit=char) ;;
    *) die "--decodertype takes wrd or tkn, not '${flag[decodertype]}'" ;;
  esac
  options_for search search_options
}

flag[datadir]=${flag[datadir]:-${corpus:-$start}} given[datadir]=1
flag[tokens]=$(in_folder "${flag[tokensdir]}" "${flag[tokens]}")
flag[arch]=$(in_folder "${flag[archdir]}" "${flag[arch]}")
derived=
if [[ $mode == decode || $mode == test ]]; then
  [[ -n ${flag[am]} && -n ${flag[test]} ]] || $list_stages || die "$mode needs --am and --test"
  $list_stages || model=$(cd "$start" && model_in "${flag[am]}")
elif [[ -n ${flag[train]} ]]; then
  add_set train "${flag[datadir]}" "${flag[train]}"
  train_set=train
  choose_model
else
  $list_stages || die "$mode needs --train; see --help"
fi
add_named_sets "${flag[valid]}" dev_sets
add_named_sets "${flag[test]}" scored_sets
((${#scored_sets[@]} > 0)) || scored_sets=("${dev_sets[@]}")

if [[ -n ${flag[rundir]}${flag[runname]} ]]; then dir=$(absolute "${flag[rundir]:-$work/exp}/${flag[runname]}"); fi
export_file=${flag[export_dir]:+${flag[export_dir]}/model.mdl}
options_for data data_options
add_augmentations "$start" "${flag[augment]}"
flag[augment]=${data_options[-1]#--augment=}
feature_cache=${flag[feature_cache]}
options_for train train_options
check_trainer_options "${trainer_arguments[@]}"
choose_search
$list_stages || need_files ${lm:+"$lm"} ${lexicon:+"$lexicon"}

import_stage "$start" ""
stage_if "$derived" 2 "the tokens, unless they are given" --in "${set_names[@]/#/data/}" --out data/local/alphabet.txt \
  -- derive_alphabet data/local/alphabet.txt "${set_names[@]}"
if [[ -n $train_set ]]; then choose_schedule; fi
[[ $precision == auto ]] || train_options+=(--precision="$precision")
train_options+=("${trainer_arguments[@]}")
around_training=with_saved_flags
letter_stages
