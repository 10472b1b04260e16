# What the handwriting recipes share. A run.sh sets $usage and its defaults for the options below, sources this file,
# which takes the options, makes data/{train,dev,test} in stage 1, and calls handwriting_stages.
# shellcheck shell=bash disable=SC2034,SC2154

usage+="
  --network FILE    An xconfig, or a JSON config of RETURNN, whose training options then apply too
                    (default: ${network#"$JEBENA_ROOT/"})
  --height N        Scale the lines to this height; 0 leaves them as they are (default: $height)
  --pad N           White pixels around each line (default: $pad)
  --invert false    For light writing on a dark ground
  --direction DIR   ltr or rtl; none for labels that go from the left whatever the script (default: by the alphabet)
  --augment SPECS   Changes to the training lines (default: ${augment:-none})
  --lm-order N      Of the character n-gram from the training text (default: 6)
  --dev true        Score only the dev lines, so as to choose settings
  --skip-bad true   Leave out training images that cannot be read"
invert=true direction='' lm_order=6 skip_bad=false system=mdlstm
. "$JEBENA_ROOT/egs/common/options.sh"
. "$JEBENA_ROOT/egs/common/letters.sh"
[[ -n $corpus ]] || $list_stages || die "name the folder of the lines with --corpus; --help describes it"

network=$(cd "$start" && absolute "$network")
need_files "$network"
if [[ $network == *.xconfig ]]; then
  init_options=(--features=image --xconfig="$network")
  train_options=(--epochs=36 --batch-size=8 --optimizer=adamw --weight-decay=0.05 --learning-rate=0.004
    --warmup-updates=200 --decay=cosine --max-grad-norm=10 --onorm=target --sqnorm=true --max-to-keep=2)
else
  init_options=(--returnn="$network")
  from_config=$(plainly returnn-options "$network")
  mapfile -t train_options <<<"$from_config"
fi
init_inputs=(data/local/alphabet.txt "$network")
init_options+=(--alphabet=data/local/alphabet.txt --height="$height" --pad="$pad" --invert="$invert" ${direction:+"--direction=$direction"})
data_options=(--augment="$augment" --skip-bad="$skip_bad")
train_options+=(--best-by=ter --checkpoint-interval=120 --max-memory="$max_memory")
add_trainer_options "${more_train_options[@]}"

train_set=train dev_sets=(dev) scored_sets=(dev test)
if $dev; then scored_sets=(dev); fi
lm=data/local/characters.arpa search_options=(--lm-unit=char --beam-size=100) tune=true always_greedy=true

# import_lines [OPTION...] SOURCE SET
import_lines() { plainly import-images "${@:1:$#-1}" "data/${!#}"; }

# prepare_characters ORDER: the alphabet has the characters of all sets, but the model sees only the training text.
prepare_characters() {
  check_sets --skip-bad data/{train,dev,test} | sed -n '/flatters the score/p'
  derive_alphabet data/local/alphabet.txt train dev test
  cut -s -d ' ' -f 2- data/train/text | plainly estimate-ngram --characters --order="$1" - data/local/characters.arpa
}

# Stages 2 to 9.
handwriting_stages() {
  run_stage 2 "the alphabet and the character n-gram" --in data/{train,dev,test}/text \
    --out data/local/{alphabet.txt,characters.arpa} --scratch data/local/check.txt -- prepare_characters "$lm_order"
  letter_stages
}
