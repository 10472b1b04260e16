# What decode.sh and tune.sh share. They set $usage, $search_names and their own defaults, and then source this
# file, which takes the options and the arguments. An option that is left empty keeps the program's default.
# shellcheck shell=bash disable=SC2034,SC2154

nj=1
cmd=run.pl
use_gpu=false
search_names+=(lm lexicon lm_unit lm_weight word_score silence_score beam_size beam_threshold history_threshold)
for name in "${search_names[@]}"; do printf -v "$name" ''; done
usage+="
  --lm FILE              An n-gram model: ARPA, a KenLM binary or a DeepSpeech .scorer
  --lexicon FILE         The words that may be said, perhaps with their tokens (those of a word model)
  --lm-unit U            What the n-grams are made of: word, char or auto (auto)
  --lm-weight X          The factor of ln P(text) (a scorer's own, or 1)
  --word-score X         Added for each word (a scorer's own, 1 with another model, 0 with none)
  --silence-score X      Added for each frame of the word separator (0)
  --beam-size N          The most hypotheses at each frame (500)
  --beam-threshold X     How far below the best they may score (25)
  --history-threshold X  The same among those that differ only in what the model has forgotten (1)
  --use-gpu WISH         For the network: true, false, optional or wait (false)
  --nj N, --cmd CMD      How many jobs ($nj), and what runs them; a job uses its share of the cores"
. parse_options.sh
(($# == 3)) || die "$usage"
model=$1 data=$2 dir=$3
. "$JEBENA_ROOT/steps/job_common.sh"

need_files "$model" "$data/utt2spk" ${lm:+"$lm"} ${lexicon:+"$lexicon"}
search_options=()
for name in "${search_names[@]}"; do
  if [[ -n ${!name} ]]; then search_options+=("--${name//_/-}=${!name}"); fi
done
