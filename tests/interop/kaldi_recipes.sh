#!/usr/bin/env bash
# Runs one of Kaldi's own recipes with none of Kaldi's programs. It needs a checkout, so CI does not run it. All that
# is changed in a recipe is changed by `edit` below, or in the cmd.sh that is written here.
# shellcheck disable=SC2016
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"

stage=0
every=1
vosk=
usage="Usage: kaldi_recipes.sh [options] librispeech|mini_librispeech|vosk KALDI_CHECKOUT CORPUS CMUDICT WORK
CORPUS has SPEAKERS.TXT, train-clean-5, dev-clean-small and an *.arpa.gz. Needs Perl, Python 3, SoX, flac and OpenFst's tools.
  --stage N    Go on from that stage of the recipe's run.sh
  --every N    Use only each N-th training utterance ($every)
  --vosk DIR   A checkout of vosk-api, for its recipe"
. parse_options.sh
(($# == 5)) || die "$usage"
recipe=$1 kaldi=$(absolute "$2") corpus=$(absolute "$3") dictionary=$(absolute "$4") work=$(absolute "$5")
source=$kaldi/egs/$recipe/s5
[[ $recipe != vosk ]] || source=$(absolute "$vosk")/training
need_files "$source/run.sh" "$corpus/SPEAKERS.TXT" "$dictionary"
here=$work/egs/$recipe/s5

# edit FILE EXPRESSION...: each must change something.
edit() {
  local expression before
  for expression in "${@:2}"; do
    [[ $(realpath "$1") == "$(realpath "$here")"/* ]] || die "$1 lies in the checkout"
    before=$(<"$1")
    sed -E -i --follow-symlinks "$expression" "$1"
    [[ $before != "$(<"$1")" ]] || die "'$expression' changes nothing in $1"
  done
}
two_jobs='s/(--nj |nj=)[0-9]+/\12/'
no_downloads='s/^ *local\/download_(and_untar|lm).sh.*/:/'

# lay_out SOURCE EVERY SUBSET...: deals the speakers out to the subsets, as FLAC files.
lay_out() {
  local subsets=("${@:3}") n=0 speaker chapter target id
  for speaker in "$corpus/$1"/*/; do
    for chapter in "$speaker"*/; do
      target=corpus/LibriSpeech/${subsets[n % ${#subsets[@]}]}/${chapter#"$corpus/$1/"}
      mkdir -p "$target"
      awk -v every="$2" '(NR - 1) % every == 0' "$chapter"*.trans.txt >"$target$(basename "$chapter"*.trans.txt)"
      while read -r id _; do
        wav-copy --print-args=false "$chapter$id".* - 2>/dev/null | sox -V1 - -r 16000 -b 16 "$target$id.flac"
      done <"$target$(basename "$chapter"*.trans.txt)"
    done
    n=$((n + 1))
  done
}

# In place of the downloads: the words of the training text, three models of that text, and the corpus's own model.
write_language() {
  local lm=data/local/lm name order
  mkdir -p $lm
  cut -d ' ' -f 2- "$corpus"/train-clean-5/*/*/*.trans.txt >$lm/text
  tr ' ' '\n' <$lm/text | sort -u >$lm/words
  sed -E 's/\([0-9]\)//; s/.*/\U&/' "$dictionary" | awk 'NR == FNR { known[$1]; next } $1 in known' $lm/words - |
    sort -u >$lm/librispeech-lexicon.txt
  cut -d ' ' -f 1 $lm/librispeech-lexicon.txt | uniq >$lm/librispeech-vocab.txt
  for name in tgsmall:2 tgmed:3 fglarge:4; do
    order=${name#*:}
    estimate-ngram --order="$order" $lm/text - 2>/dev/null | gzip >"$lm/lm_${name%:*}.arpa.gz"
  done
  gunzip -c "$corpus"/*.arpa.gz | sed -E '/^-?[0-9]/ { s/.*/\U&/; s/<(\/?)S>/<\1s>/g }' | gzip -1 >$lm/lm_tglarge.arpa.gz
}

# Jobs go through our run.pl. The first two iterations of librispeech have an emulated GPU, and all else the CPU.
write_commands() {
  mkdir -p "$work/tools/config" "$work/bin"
  ln -sfn "$(command -v python3)" "$work/bin/python"
  echo "export PATH=$(q "$JEBENA_BIN:$work/bin"):\$PATH PYTHONDONTWRITEBYTECODE=1" >"$work/tools/config/common_path.sh"
  cat >"$work/bin/job" <<END
#!/usr/bin/env bash
if [[ $recipe == librispeech && \$* == */log/train.[01].[1-3].log* ]]; then
  export JEBENA_GPUS=0 JEBENA_GPU_MODULE=$(q "$JEBENA_BIN/../lib/libemulated_gpu.so") JEBENA_EMULATOR=lock=gpu.lock
else
  set -- "\${@/--use-gpu=yes/--use-gpu=no}"
fi
exec $(q "$JEBENA_ROOT/utils/run.pl") "\$@"
END
  chmod +x "$work/bin/job"
  printf 'export %s_cmd=job\n' train decode mkgraph cuda get_egs >cmd.sh
}

prepare_librispeech() {
  lay_out train-clean-5 "$every" train-clean-100 train-clean-360 train-other-500
  lay_out dev-clean-small 3 dev-clean dev-other test-clean test-other
  edit run.sh 's/^data=.*/data=corpus/' "$no_downloads" "$two_jobs" \
    "s/100 2000 data/100 $((200 / every)) data/; s/100 5000 data/100 $((250 / every)) data/; s/100 10000 data/100 $((400 / every)) data/" \
    's/\b(2000|2500|4200|5000) [0-9]+000\b/600 3000/; s/7000 150000/1000 6000/' \
    's/^ *local\/chain\/run_tdnn.sh/local\/chain\/tuning\/run_tdnn_1b.sh/'
  edit local/run_cleanup_segmentation.sh "$two_jobs" 's/7000 150000/1000 6000/'
  edit local/nnet3/run_ivector_common.sh "$two_jobs" "s/ 60000 / $((600 / every)) /" 's/total\/100/total\/10/' \
    's/_subset 512/_subset 32/; s/--num-frames 700000/--num-frames 100000/' 's/^(num_threads_ubm|num_processes)=[0-9]+/\1=1/'
  edit local/chain/run_chain_common.sh 's/^num_leaves=.*/num_leaves=400/'
  edit local/chain/tuning/run_tdnn_1b.sh "$two_jobs" 's/^relu_dim=.*/relu_dim=128/' 's/lm-states=2000/lm-states=100/' \
    's/per-minibatch 128/per-minibatch 32/; s/per-iter 1500000/per-iter 100000/' 's/num-epochs 4/num-epochs 1/; s/jobs-final 16/jobs-final 3/'
}

prepare_mini_librispeech() {
  lay_out train-clean-5 "$every" train-clean-5
  lay_out dev-clean-small 8 dev-clean-2
  edit run.sh "$no_downloads" "$two_jobs" "s/_5 500 data/_5 $((500 / every)) data/" 's/\b(2000|2500) [0-9]+000\b/600 3000/'
  edit local/nnet3/run_ivector_common.sh "$two_jobs" 's/_subset 512/_subset 32/; s/--num-frames 700000/--num-frames 100000/' \
    's/--num-threads [48]/--num-threads 1/; s/--num-processes 2/--num-processes 1/'
  edit local/chain2/run_tdnn.sh "$two_jobs" 's/" 3500 /" 400 /; s/dim=512/dim=128/; s/lm-states=2000/lm-states=100/' \
    's/per-job 3000000/per-job 200000/; s/size 256,128,64/size 32,16/; s/jobs-final 5/jobs-final 2 --num-epochs 2/'
}

prepare_vosk() {
  lay_out train-clean-5 "$every" train-clean-5
  lay_out dev-clean-small 8 dev-clean-2
  edit run.sh "$no_downloads" "$two_jobs" 's/\b(2000|2500) [0-9]+000\b/600 3000/'
  edit local/chain/run_ivector_common.sh "$two_jobs" 's/_subset 512/_subset 32/; s/--num-frames 700000/--num-frames 100000/'
  edit local/chain/run_tdnn.sh "$two_jobs" 's/" 2500 /" 400 /; s/dim=512/dim=128/g; s/dim=(96|192)/dim=48/g; s/lm-states=2000/lm-states=100/' \
    's/per-minibatch 64/per-minibatch 32/; s/per-iter 2500000/per-iter 150000/; s/num-epochs 20/num-epochs 5/'
}

if ((stage == 0)); then
  [[ ! -e $here ]] || die "$here exists; give --stage to go on there"
  mkdir -p "$here/corpus/LibriSpeech"
  cp -a "$source/." "$here"
  # Recipes link to each other's scripts.
  for other in wsj librispeech; do [[ -e $work/egs/$other ]] || ln -s "$kaldi/egs/$other" "$work/egs"; done
  cd "$here"
  ln -sfn "$kaldi/egs/wsj/s5"/{steps,utils} .
  cp "$corpus/SPEAKERS.TXT" corpus/LibriSpeech
  write_language
  "prepare_$recipe"
fi
cd "$here"
write_commands

# From here on, neither our steps/ nor a real Kaldi can be found.
export PATH=/usr/bin:/bin
! command -v gmm-est >/dev/null || die "a Kaldi is installed in $PATH, and could stand in for our programs"
./run.sh --stage "$stage"
# Some of the scripts go on when a job fails.
! grep -rE --include='*.log' '^ERROR|command not found|^Traceback|^# Ended \(code [1-9]' exp data || die "some jobs failed"
for folder in exp/*/decode* exp/chain*/*/decode*; do
  [[ ! -d $folder || $folder == *.si ]] || grep WER "$folder"/wer_* | utils/best_wer.sh
done | tee scores
