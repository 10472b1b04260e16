# The recipe contract (docs/recipes.md). A run.sh sets its own defaults and $usage, sources this file, which takes
# the options, and then calls run_stage for each stage and finish_recipe.
# shellcheck shell=bash

recipe=$(CDPATH='' cd "$(dirname "$0")" && pwd)
stage=
stop_stage=1000
list_stages=false
corpus=
work=$recipe
nj=$(nproc)
# Small corpora gain nothing from more jobs, and their held-out sets could not be split further.
nj=$((nj < 16 ? nj : 16))
seed=0
# shellcheck source=/dev/null
. "$recipe/cmd.sh"
usage+="

  --corpus DIR      Where the corpus is (default: download it to WORK/downloads)
  --work DIR        Where data/, exp/ and RESULTS go (default: the recipe's folder)
  --stage N         Run stage N and all later ones (default: each stage whose inputs, options or outputs changed)
  --stop-stage N    End after stage N
  --list-stages     Show the stages, and run nothing
  --nj N            Jobs in each step; the results do not depend on it (default: $nj)
  --cmd CMD         What runs the jobs (default: $cmd)
  --seed N          Seed of the network's training and of the volume perturbation (default: $seed)"

. parse_options.sh
(($# == 0)) || die "'$1' is not an option; --help lists those that exist"
[[ $stage =~ ^(0|[1-9][0-9]*)?$ ]] || die "--stage takes a number from --list-stages, not '$stage'"
((${stage:-0} <= stop_stage)) || die "--stop-stage $stop_stage comes before stage ${stage:-0}"
((nj >= 1)) || die "--nj must be at least 1"
[[ -z $corpus || -e $corpus ]] || die "the corpus $corpus does not exist"
corpus=${corpus:+$(absolute "$corpus")}

records=exp/.stages
last_stage=0
decodes=()

# note EVENT...: a line of the journal, from which 'jebena status' knows the stage.
note() { echo "${EPOCHREALTIME/,/.} $*" >>"$work/exp/.stages/journal"; }

if ! $list_stages; then
  # The stages run in the work folder, where a launcher's relative path would lead nowhere.
  launcher=${cmd%% *}
  if [[ $launcher == */* && -x $launcher && $launcher != utils/* ]]; then cmd=$(absolute "$launcher")${cmd#"$launcher"}; fi
  cmd=${cmd#utils/}
  command -v "${cmd%% *}" >/dev/null || die "--cmd: there is no program '$launcher'"
  work=$(absolute "$work")
  if [[ $work$(realpath --canonicalize-missing -- "$work") == *@(JOB|$'\n')* ]]; then
    die "--work: the path $work, or where it leads, holds a line end or JOB, which stands for a job's number"
  fi
  mkdir -p "$work/$records"
  cd "$work" || exit
  . lock.sh
  lock_folder "$work" "$records/lock"
  [[ -s $records/journal ]] || echo 'jebena-journal 1' >"$records/journal"
  note run
fi

# fingerprint PATH...: a hash of the files' names and contents. Inside folders it passes over logs, reports, and what
# later steps add.
fingerprint() {
  local path
  for path; do
    if [[ -d $path ]]; then
      find -L "$path" -mindepth 1 \( -name '.*' -o -name report.html -o -type d \( -name log -o -name 'split*' -o -name egs \
        -o -name 'graph*' -o -name 'decode*' \) \) -prune -o -type f -print0 | sort -z | xargs -0r sha256sum
    elif [[ -e $path ]]; then
      sha256sum "$path"
    fi
  done | sha256sum | cut -d ' ' -f 1
}

# clear_model FOLDER KEPT...: empties a model's folder, but for what holds the KEPT paths. A trained model goes
# to exp/replaced.
clear_model() {
  local folder=$1 aside='' number=1 entry kept
  shift
  if [[ -e $folder/final.mdl ]]; then
    while aside=exp/replaced/${folder##*/}.$number && [[ -e $aside ]]; do number=$((number + 1)); done
    mkdir -p "$aside"
    echo "The earlier model is now in $aside"
  fi
  for entry in "$folder"/*; do
    for kept; do [[ $kept/ != "$entry"/* ]] || continue 2; done
    if [[ -n $aside ]]; then mv "$entry" "$aside"; else rm -rf "$entry"; fi
  done
}

# run_stage NUMBER TITLE [--in PATH...] [--out PATH...] [--model FOLDER...] [--decode FOLDER...] -- FUNCTION ARGUMENT...
#
# The function's text and its arguments count as inputs, so whatever can change its result must be an argument or
# an --in path; $nj and $cmd cannot, and are neither. Outputs are removed before a redo. --model and --decode are
# outputs too: the first is moved aside instead, and the second gets a line in RESULTS.
run_stage() {
  local number=$1 title=$2 role='' models=() inputs=() outputs=()
  shift 2
  last_stage=$number
  if $list_stages; then printf '%2d  %s\n' "$number" "$title" && return; fi
  ((number <= stop_stage)) || return 0
  while (($# > 0)); do
    case $role:$1 in
      *:--) shift && break ;;
      *:--*) role=$1 ;;
      --in:*) inputs+=("$1") ;;
      --out:*) outputs+=("$1") ;;
      --model:*) models+=("$1") ;;
      --decode:*) outputs+=("$1") decodes+=("$1") ;;
    esac
    shift
  done
  ((number >= ${stage:-0})) || return 0

  local path
  for path in "${inputs[@]}"; do
    [[ -e $path ]] || die "stage $number ($title) needs $path${stage:+; run the earlier stages, or leave out --stage}"
  done
  # The record has the fingerprint of the inputs, then "begun" or the fingerprint of the outputs.
  local record=$records/$number recorded='' wanted
  wanted=$({ declare -f "$1" && printf '%s\n' "$@" && fingerprint "${inputs[@]}"; } | sha256sum | cut -d ' ' -f 1)
  if [[ -f $record ]]; then recorded=$(<"$record"); fi
  if [[ -z $stage && $recorded == "$wanted $(fingerprint "${outputs[@]}" "${models[@]}")" ]]; then
    echo "== Stage $number: $title (up to date)"
    return
  fi

  echo "== Stage $number: $title"
  note begin "$number" "$title"
  rm -f RESULTS report.html
  [[ $recorded == "$wanted begun" ]] || rm -f "$record"
  rm -rf "${outputs[@]}"
  # A training that was interrupted finds its folder as it left it.
  if [[ $recorded != "$wanted begun" ]]; then
    for path in "${models[@]}"; do clear_model "$path" "${inputs[@]}"; done
  fi
  echo "$wanted begun" | replace "$record"
  local started=$SECONDS
  # shellcheck disable=SC2064  # The locals are gone by the time the trap runs.
  trap "echo '${0##*/}: error: stage $number did not finish; its logs are under' ${work@Q}'/exp, and the same command goes on' >&2
    note stop" EXIT
  "$@"
  trap - EXIT
  echo "$wanted $(fingerprint "${outputs[@]}" "${models[@]}")" | replace "$record"
  note end
  if ((SECONDS - started >= 5)); then echo "   ($((SECONDS - started)) s)"; fi
}

# Writes the report, and says how to use a chain model that was decoded last. The scores stand without either.
hand_over() {
  local model=${decodes[*]: -1}
  model=${model%/*}
  echo
  if jebena-report --print-args=false "$work" >/dev/null; then
    echo "The report: $work/report.html"
  else
    say "warning: the report could not be written" >&2
  fi
  if [[ -f $model/final.mdl && -f $model/frame_subsampling_factor ]]; then
    echo "To use the model: jebena export $(q "$work/$model") model && jebena transcribe model FILE"
  fi
}

# Prints the scores of the decodes, and writes them to RESULTS.
finish_recipe() {
  if $list_stages; then return; fi
  ((${stage:-0} <= last_stage)) || die "there is no stage $stage; the last is $last_stage"
  ((stop_stage < last_stage)) || note finish
  hand_over
  local decode rate best='' default=''
  for decode in "${decodes[@]}"; do
    [[ -f $decode/scoring_kaldi/best_wer ]] || continue
    for rate in "$decode"/scoring_kaldi/best_[cw]er; do best+="$(sed -n '1s/\].*/]/p' "$rate") $decode"$'\n'; done
    # Only lattices are scored at several weights.
    [[ -f $decode/scoring_kaldi/default_wer ]] || continue
    default+="  $(awk 'NR == 1 { print $2 }' "$decode/scoring_kaldi/default_wer")% for $decode"$'\n'
  done
  [[ -n $best ]] || return 0
  printf %s "$best" >RESULTS
  if [[ -z $default ]]; then printf '\nError rates (%s):\n%s' "$work/RESULTS" "$best" && return; fi
  printf '\nWord error rates at the default LM weight, with no insertion penalty:\n%s' "$default"
  printf 'The best over LM weights and penalties, which is tuned on the scored set (%s):\n%s' "$work/RESULTS" "$best"
}
