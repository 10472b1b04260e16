# Stages 0 to 3 of the LibriSpeech recipes: from OpenSLR or --corpus to data directories with MFCCs. run.sh sets
#   resource                      the corpus's number at OpenSLR
#   train_subsets, test_subsets   arrays: what to download, and to prefer under --corpus
#   large_lms                     an array: OpenSLR's LMs to rescore with
# This file sets $lm, $lexicon and the arrays $rescore_lms, $audio and $test_sets, the folders of data/ that are scored.
# shellcheck shell=bash disable=SC2154,SC2034

# find_subsets ARRAY PATTERN...: keeps the array's subsets that the corpus has, or failing those, takes all that match.
find_subsets() {
  local -n subsets=$1
  local found=() name
  for name in "${subsets[@]}"; do
    if [[ -d $corpus/$name ]]; then found+=("$name"); fi
  done
  if ((${#found[@]} == 0)); then
    mapfile -t found < <(for name in "${@:2}"; do
      find -L "$corpus" -mindepth 1 -maxdepth 1 -type d -name "$name" -printf '%f\n'
    done | sort)
  fi
  ((${#found[@]} > 0)) || die "$corpus has no subset of LibriSpeech such as ${subsets[0]}/; --corpus takes their parent"
  subsets=("${found[@]}")
}

# choose_sources: settles where the corpus, the LMs and the lexicon are, and lists in $wanted what must be fetched.
choose_sources() {
  local name
  wanted=()
  if [[ -z $corpus ]]; then
    corpus=downloads/LibriSpeech
    for name in "${test_subsets[@]}" "${train_subsets[@]}"; do wanted+=("$resource/$name.tar.gz"); done
  else
    if [[ -d $corpus/LibriSpeech ]]; then corpus+=/LibriSpeech; fi
    find_subsets train_subsets 'train-*'
    $dev || find_subsets test_subsets 'dev-*' 'test-*'
  fi

  if [[ -z $lexicon && -z $lm ]]; then
    lexicon=downloads/librispeech-lexicon.txt
    wanted+=(11/librispeech-lexicon.txt)
  elif [[ -z $lexicon ]]; then
    lexicon=/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict
    if [[ ! -f $lexicon ]]; then lexicon=downloads/${lexicon##*/} wanted+=(pocketsphinx-en-us); fi
  fi

  rescore_lms=(${rescore_lm:+"$rescore_lm"})
  [[ -z $lm ]] || return 0
  lm=downloads/3-gram.pruned.3e-7.arpa.gz
  wanted+=("11/${lm##*/}")
  [[ -z $rescore_lm ]] || return 0
  rescore_lms=("${large_lms[@]/#/downloads/}")
  wanted+=("${large_lms[@]/#/11/}")
}

# The package is unpacked, not installed, which needs no root.
fetch_pocketsphinx() {
  local package=pocketsphinx-en-us parts=downloads/pocketsphinx.part
  [[ ! -f $lexicon ]] || return 0
  mkdir -p $parts
  (cd $parts && apt-get download -qq $package) ||
    die "cannot download Debian's $package; run 'sudo apt-get update', or give a dictionary with --lexicon"
  dpkg -x $parts/*.deb $parts
  mv "$parts/usr/share/pocketsphinx/model/en-us/${lexicon##*/}" "$lexicon"
  rm -r $parts
}

# fetch_file RESOURCE/NAME
fetch_file() {
  local name=${1##*/} sum
  sum=$(awk -v name="$name" '{ sub(/\r$/, ""); sub(/^\*/, "", $2) } $2 == name { print $1; exit }' "$checksums")
  [[ -n $sum ]] || die "$checksums has no line for $name"
  download.sh --md5 "$sum" "$url/$1" "downloads/$name" ||
    die "$name is missing; --url names a mirror, and --corpus, --lm and --lexicon take files that you have"
}

# fetch_subset RESOURCE/NAME.tar.gz: the subset's folder appears whole, and then its archive goes, if it was fetched here.
fetch_subset() {
  local archive=downloads/${1##*/} subset parts=downloads/unpacking fetched=true
  subset=$(basename "$1" .tar.gz)
  [[ ! -d $corpus/$subset ]] || return 0
  [[ ! -e $archive ]] || fetched=false
  fetch_file "$1"
  say "unpacking $archive"
  mkdir -p $parts "$corpus"
  tar -xzf "$archive" --no-same-owner -C $parts "LibriSpeech/$subset"
  mv "$parts/LibriSpeech/$subset" "$corpus"
  rmdir $parts/LibriSpeech $parts
  if $fetched; then rm "$archive"; fi
}

# download WHAT...
download() {
  local what
  for what; do
    case $what in
      pocketsphinx-en-us) fetch_pocketsphinx ;;
      *.tar.gz) fetch_subset "$what" ;;
      *) fetch_file "$what" ;;
    esac
  done
}

# prepare_data DEV SUBSET_FOLDER...: all the training subsets together become data/train.
prepare_data() {
  local folder name parts=()
  for folder in "${@:2}"; do
    name=${folder##*/}
    if [[ $name == train-* ]]; then name=local/subsets/$name parts+=("data/$name"); else name=${name//-/_}; fi
    prepare-librispeech --print-args=false "$folder" "data/$name"
  done
  combine_data.sh data/train "${parts[@]}"
  rm -r data/local/subsets
  if $1; then hold_out --speakers "$(at_most 2500 10 train)"; fi
  check_sets --headers-only data/train "${test_sets[@]/#/data/}"
}

# at_most COUNT PERCENT SET: so many utterances, but no more than that share of the set.
at_most() {
  local share=$((($(wc -l <"data/$3/utt2spk") * $2 + 99) / 100))
  echo $(($1 < share ? $1 : share))
}

# prepare_lexicon DICTIONARY
prepare_lexicon() {
  prepare-dict --print-args=false --upper-case --unknown-phone=SPN --group-stress "$1" data/local/dict_nosp
  prepare_lang.sh data/local/dict_nosp "<UNK>" data/local/lang data/lang_nosp
}

# in_sets SUFFIX SET...: sets the array $paths to data/SET followed by each SUFFIX, which commas divide.
in_sets() {
  local set suffix
  paths=()
  for set in "${@:2}"; do
    for suffix in ${1//,/ }; do paths+=("data/$set$suffix"); done
  done
}

data_stages() {
  choose_sources
  test_sets=("${test_subsets[@]//-/_}")
  if $dev; then test_sets=(dev) test_subsets=(); fi
  local name transcripts=() lists
  audio=()
  for name in "${train_subsets[@]}" "${test_subsets[@]}"; do audio+=("$corpus/$name"); done

  # What is fetched is no --out, as a redo would begin by removing it. The stage runs again if any of it is gone.
  for name in "${audio[@]}" "$lexicon" "$lm" "${rescore_lms[@]}"; do
    [[ -e $name ]] || $list_stages || rm -f "$records/0"
  done
  run_stage 0 "downloading what the options do not name" --scratch downloads/{unpacking,pocketsphinx.part} \
    -- download "${wanted[@]}"

  for name in "${audio[@]}"; do
    [[ -d $name ]] || continue
    mapfile -t -O ${#transcripts[@]} transcripts < <(find -L "$name" -name '*.trans.txt' | sort)
  done
  in_sets /wav.scp,/utt2spk,/text train "${test_sets[@]}"
  lists=("${paths[@]}")
  run_stage 1 "data directories" --in "${transcripts[@]}" --out "${lists[@]}" \
    --data data/{train,dev} "${test_sets[@]/#/data/}" --scratch data/{train_all,local/{subsets,check.txt}} -- prepare_data "$dev" "${audio[@]}"
  run_stage 2 "the lexicon" --in "$lexicon" --out data/local/dict_nosp data/lang_nosp -- prepare_lexicon "$lexicon"
  in_sets /utt2dur,/utt2num_frames,/feature_settings train "${test_sets[@]}"
  local lengths=("${paths[@]}")
  in_sets /feats.scp,/cmvn.scp,/data train "${test_sets[@]}"
  run_stage 3 "MFCCs and their statistics" --in "${audio[@]}" "$conf/mfcc.conf" "${lists[@]}" --out "${paths[@]}" \
    --scratch "${lengths[@]}" --shared exp/features/log -- gmm_features train "${test_sets[@]}"
}
