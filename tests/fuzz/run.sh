#!/usr/bin/env bash
# Runs the fuzz targets. "make fuzz" builds what this needs.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../utils/common.sh"
. "$JEBENA_ROOT/tests/support/toy_corpus.bash"

build=$JEBENA_ROOT/build-fuzz seconds=600 jobs=1 seed=0
usage="Usage: tests/fuzz/run.sh [--build DIR] [--seconds N] [--jobs J] [--seed S] [TARGET...]
Gives each target N seconds ($seconds), and runs J of them at a time ($jobs). DIR/fuzzing keeps the inputs that reached
new code, the logs and any findings. The seed 0, the default, is another each time."
. parse_options.sh
((seconds >= 1 && jobs >= 1)) || die "--seconds and --jobs must be at least 1"
(($# > 0)) || set -- archive model egs arpa xconfig arch csv list dictionary manifest ledger transcripts ctm prose safetensors \
  subtitles textgrid elan page cleaning
fuzz=$(absolute "$build/tests/fuzz/fuzz")
need_files "$fuzz"
mkdir -p "$build/fuzzing"
cd "$build/fuzzing"

# Small valid files, written by the ordinary programs.
make_seeds() {
  local form method toy=exp
  mkdir -p seeds/{archive,model,egs,arpa,xconfig,arch,csv,list,dictionary,manifest,ledger,transcripts,ctm,prose,safetensors,subtitles,textgrid,elan,page,cleaning,$toy}
  cd seeds/$toy
  make_toy_corpus 117
  chain-est-phone-lm ark:phones - | chain-make-den-fst tree 0.trans_mdl - den.fst normalization.fst
  gzip <lattices >lat.1.gz
  echo 1 >num_jobs
  cp 0.trans_mdl final.mdl
  "$JEBENA_ROOT/steps/nnet3/chain/get_egs.sh" --frames-per-eg 12 . . . egs
  printf '%s\n' 'input dim=2 name=input' 'relu-batchnorm-layer name=a dim=3 input=Append(-1,0)' \
    'tdnnf-layer name=b dim=3 bottleneck-dim=2 time-stride=1' 'fast-lstmp-layer name=c cell-dim=2 dropout-proportion=0' \
    'lstmp-layer name=d cell-dim=1' 'output-layer name=output dim=6' >../xconfig/tiny
  nnet3-xconfig-to-configs --xconfig-file=../xconfig/tiny --config-dir=.
  nnet3-init final.config - | nnet3-am-init 0.trans_mdl - nnet.mdl
  for form in b:true t:false; do
    subset-feats --n=1 scp:feats.scp "ark,${form%:*}:../archive/matrix.$form"
    echo 'a [ 1 2 ]' | copy-vector ark:- "ark,${form%:*}:../archive/vector.$form"
    echo 'a 1 2 3' | copy-int-vector ark:- "ark,${form%:*}:../archive/integers.$form"
    echo 'a [ 1 0.5 ] [ 2 1 ]' | copy-post ark:- "ark,${form%:*}:../archive/posterior.$form"
    head -n 4 lattices | lattice-copy ark:- "ark,${form%:*}:../archive/lattice.$form"
    nnet3-chain-subset-egs --n=1 ark:egs/cegs.1.ark "ark,${form%:*}:../egs/one.$form"
    nnet3-chain-subset-egs --n=2 ark:egs/cegs.1.ark ark:- | nnet3-chain-merge-egs --minibatch-size=2 ark:- "ark,${form%:*}:../egs/merged.$form"
    gmm-copy --binary="${form#*:}" 0.trans_mdl "../model/gmm.$form"
    copy-tree --binary="${form#*:}" tree "../model/tree.$form"
    nnet3-am-copy --binary="${form#*:}" nnet.mdl "../model/nnet.$form"
    nnet3-am-copy --binary="${form#*:}" --raw=true nnet.mdl "../model/raw.$form"
  done
  printf '<Nnet3> \n\n<NumComponents> \4\1\0\0\0<ComponentName> a <LinearComponent> <LearningRate> \4\0\0\0\0<Int8> \4\1\0\0\0%b' \
    '<Weights> \04\01\0\0\0FV \04\01\0\0\0abcdFV \04\0\0\0\0x' | cat <(printf '\0B') - >../model/bytes
  for method in 2 3 5; do copy-feats --compress --compression-method=$method ark:../archive/matrix.b:true ark:../archive/compressed.$method; done
  printf 'a b c\nb a\n' | estimate-ngram - ../arpa/trigram
  { printf 'a ' && arpa2fst --write-symbol-table=words.txt ../arpa/trigram -; } >../archive/fst
  cd ..
  cp --backup=numbered "$JEBENA_ROOT"/egs/*/conf/*.xconfig xconfig
  cp "$JEBENA_ROOT"/egs/*/conf/*.arch arch
  printf 'Title;;\r\nPath;Start;End;Text;Speaker\r\na.wav;0;1.5;"é ""b""\r\nc";x\r\n' | tee list/table >csv/table
  printf 'a.wav,9,[noise] yes\n' | tee csv/bare | iconv -t utf-16 >csv/wide
  printf 'path|text|Begin Time|stop_ms|channel|lang\na.wav|"İ [x],|0:01,5|2000|left|tr\n' >csv/times
  printf 'a(2)\t0.5\t0.1\t1\t1\tA 1 # b\n' >dictionary/aligner
  printf 'jebena-bundle 2\nkind letters\nfile MANIFEST 00\n' >manifest/letters
  printf 'jebena-ledger 1\nhome /work\n00 data/wav.scp\n' >ledger/one
  printf 'a.wav\tYes, no\nb.png\t\n' >transcripts/printed
  printf 'u-1 yes\nu-2\n' >transcripts/keyed
  printf ';; note\na 1 0.5 0.2 yes 0.9\nb/a.wav 1 0 1 no\n' | tee cleaning/words >ctm/words
  printf 'It is\r\nwrapped. Is it?\n\nÉén\n' >prose/wrapped
  printf 'WEBVTT\n\n00:01.000 --> 00:02.000 align:start\n<v Ann>a &amp; <00:01.500><c>b</c>\n' >subtitles/cue
  echo '"ooTextFile" "TextGrid" 0 9 <exists> 2 "IntervalTier" "a" 0 9 1 0 4 "b ""c" "TextTier" "d" 0 9 1 2 "e"' >textgrid/short
  echo '"Praat chronological TextGrid text file" 0 9 1 "IntervalTier" "a" 0 9 1 0 4 "b"' >textgrid/chronological
  printf 'ooBinaryFile\10TextGrid0000000011111111\1\0\0\0\1\14IntervalTier\0\1a' >textgrid/binary
  echo '<ANNOTATION_DOCUMENT><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1"/></TIME_ORDER><TIER><ANNOTATION>
    <A ANNOTATION_ID="1" ANNOTATION_REFX="1" TIME_SLOT_REF1="a" TIME_SLOT_REF2="a"><ANNOTATION_VALUE>x</ANNOTATION_VALUE></A>
    </ANNOTATION></TIER></ANNOTATION_DOCUMENT>' >elan/one
  echo '<PcGts><Page imageWidth="40" imageHeight="20"><TextLine><Coords points="1,1 30,2 9,9"/><TextEquiv><Unicode>a</Unicode>
    </TextEquiv></TextLine></Page></PcGts>' >page/page
  echo '<alto><Layout><Page><TextLine HPOS="1" VPOS="1" WIDTH="9" HEIGHT="9"><String CONTENT="a"/></TextLine></Page></Layout></alto>' >page/alto
  printf 'd\0\0\0\0\0\0\0%-100s12345678' '{"w": {"dtype": "F16", "shape": [2, 2], "data_offsets": [0, 8]}}' >safetensors/half
  echo 'a a.flac 1.5 yes' >list/wav2letter
  echo '{"audio_filepath": "a.wav", "offset": 1, "duration": 2, "text": "yes", "speaker": 3}' >list/nemo
  echo '{"start": 0, "supervisions": [{"id": "u", "start": 1, "duration": 2, "channel": 0, "text": "a"}], "recording":' \
    '{"duration": 9, "sources": [{"type": "file", "channels": [0, 1], "source": "a.wav"}]}}' >list/lhotse
  rm -rf $toy ./*/.*.sums
}

# try_target TARGET: a line about it. The target has a folder of its own, as the importers look around their input.
try_target() {
  local log=$PWD/$1.log
  mkdir -p "corpus/$1" "work/$1"
  if env -C "work/$1" "$fuzz" --target="$1" -max_total_time="$seconds" -seed="$seed" -timeout=20 -malloc_limit_mb=512 -max_len=16384 \
    -close_fd_mask=2 -artifact_prefix="$PWD/finding-$1-" "$PWD/corpus/$1" "$PWD/seeds/$1" </dev/null &>"$log"; then
    say "$1: $(tail -n 1 "$log")"
  else
    say "$1: $(grep -m 1 -aE 'ERROR|runtime error' "$log" || tail -n 1 "$log"); see $log"
    return 1
  fi
}

rm -rf seeds
echo "Writing the seeds; the log is $PWD/seeds.log"
trap 'die "cannot write the seeds: $(tail -n 1 seeds.log)"' ERR
(make_seeds) &>seeds.log
trap - ERR
export -f try_target say
export fuzz seconds seed
# shellcheck disable=SC2016
printf '%s\n' "$@" | xargs -P "$jobs" -n 1 bash -c 'try_target "$1"' "$0" || die "not every target passed"
