#!/usr/bin/env bats
# Audio, features and data directories, through the programs and scripts.
load ../support/common

PATH=$ROOT/steps:$ROOT/utils/data:$PATH

# sweep FILE [SOX_FORMAT_OPTION...]: a second of 16 kHz audio, unless the options say otherwise.
sweep() { sox -R -D -n -r 16000 -b 16 "${@:2}" "$1" synth 1 sine 200-3000 vol 0.4; }

# corpus FOLDER: a data directory of three utterances, with only a wav.scp and text.
corpus() {
  mkdir -p "$1"
  sweep "$1/a.wav"
  for id in u3 u1 u2; do
    echo "$id $PWD/$1/a.wav" >>"$1/wav.scp"
    echo "$id hello" >>"$1/text"
  done
}

# same_features RSPECIFIER RSPECIFIER TOLERANCE
same_features() { texts_near <(copy-feats "$1" ark,t:-) <(copy-feats "$2" ark,t:-) "$3"; }

@test "features agree with Kaldi's fixtures" {
  need_shared
  cd "$FIXTURES"
  same_features 'ark:compute-mfcc-feats --dither=0 scp:wav.scp ark:- |' ark:feats/mfcc.ark 0.01
  same_features 'ark:compute-fbank-feats --dither=0 scp:wav.scp ark:- |' ark:feats/fbank.ark 0.01
  same_features "ark:compute-mfcc-feats --config=$(printf %q "$ROOT/egs/an4/conf/mfcc_hires.conf") --dither=0 scp:wav.scp ark:- |" \
    ark:feats/mfcc_hires.ark 0.01
  texts_near <(compute-cmvn-stats ark:feats/mfcc.ark ark,t:-) feats/cmvn.txt 0.11
  same_features 'ark:apply-cmvn --norm-vars ark:feats/cmvn.ark scp:feats/mfcc.scp ark:- |' ark:feats/mfcc_cmvn.ark 1e-4
  same_features 'ark:add-deltas ark:feats/mfcc_cmn.ark ark:- |' ark:feats/mfcc_cmn_deltas.ark 1e-4
}

@test "the format is told by the content, and a cut file is refused in each" {
  sweep plain.wav
  for format in wav flac sph aiff au w64 ogg; do
    sox plain.wav -t "$format" sound.bin
    if [[ $format != ogg ]]; then wav-copy 'cat sound.bin |' - | cmp - plain.wav; fi
    [[ $(echo 'a sound.bin' | wav-to-duration scp:- ark,t:-) == 'a 1 ' ]]
    truncate -s -300 sound.bin
    run -1 wav-copy sound.bin out.wav
    [[ $output == *sound.bin*'cut short'* && ! -e out.wav ]]
  done
}

@test "compressed corpora are read, and refused when cut" {
  need_shared
  for kind in mp3 opus; do
    file=$(find "$SHARED/corpora/" -name "*.$kind" | sort | sed -n 1p)
    wav-copy "$file" out.wav
    (($(stat -c %s out.wav) > 32000))
  done
  head -c 3000 "$file" >cut.opus
  run -1 wav-copy cut.opus out.wav
}

@test "other rates are resampled only when allowed, and the summary counts them and mixed channels" {
  corpus data
  sweep low.wav -r 8000
  sweep high.wav -r 48000 -c 2
  printf 'u1 data/a.wav\nu2 low.wav\nu3 high.wav\n' >data/wav.scp
  run -1 make_mfcc.sh --nj 2 data
  [[ $output == *u2*--allow-upsample*u3*--allow-downsample* ]]
  run -0 make_mfcc.sh --nj 2 --mfcc-config "$ROOT/egs/an4/conf/mfcc.conf" data
  [[ $output == *'downsampled: 1'*'upsampled'*': 1'*'channels mixed'*': 1'* ]]
  [[ $(xargs <data/utt2num_frames) == 'u1 98 u2 98 u3 98' ]]
}

@test "speech on one side of a stereo file is mixed in, unless a channel is chosen" {
  sweep mono.wav
  sox -D mono.wav right.wav remix 0 1
  sox -D mono.wav -e float half.wav vol 0.5
  features() { compute-fbank-feats --dither=0 "${@:2}" scp:- ark:- <<<"a $1"; }
  features right.wav 2>log | cmp - <(features half.wav)
  grep -q 'channels mixed.*: 1' log
  features right.wav --channel=1 | cmp - <(features mono.wav)
}

@test "a data directory gives the same files however it was saved, in any locale" {
  sweep a.wav
  mkdir clean saved
  printf '%s a.wav\n' U3 u-2 u1 é >clean/wav.scp
  printf '%s café noir\n' U3 u-2 u1 é >clean/text
  make_mfcc.sh --nj 2 clean
  tac clean/wav.scp | sed '1s/^/\xef\xbb\xbf/; s/ /\t/; s/$/\r\n/' >saved/wav.scp
  tac clean/text | head -c -1 | iconv -f utf-8 -t utf-16 >saved/text
  # The second is not installed, as often after ssh.
  for locale in C.UTF-8 tr_TR.ISO-8859-9; do
    cp -r saved "$locale"
    env LC_ALL=$locale make_mfcc.sh --nj 2 "$locale"
    for file in wav.scp text utt2spk utt2num_frames; do cmp {clean,"$locale"}/$file; done
    copy-feats "scp:$locale/feats.scp" ark:- | cmp - <(copy-feats scp:clean/feats.scp ark:-)
  done
}

@test "one pass names every bad file, and --skip-bad drops them with their causes" {
  corpus data
  : >empty.wav
  head -c 1000 data/a.wav >cut.wav
  sox data/a.wav short.wav trim 0 0.01
  printf 'b1 empty.wav\nb2 cut.wav\nb3 short.wav\nb4 (head -c 99 cut.wav; exit 7) |\nb5 absent.wav\n' >>data/wav.scp
  printf 'b%d x\n' 1 2 3 4 5 >>data/text
  causes='*b1*empty*b2*promises 32044 bytes, but it has 1000*b3*less than one frame*b4*status 7*b5*No such file*'
  run -1 make_fbank.sh --nj 4 data
  # shellcheck disable=SC2053
  [[ $output == $causes && ! -e data/feats.scp ]]
  run -1 compute-mfcc-feats scp:data/wav.scp ark:out
  # shellcheck disable=SC2053
  [[ $output == $causes && ! -e out ]]

  printf 'v%d data/a.wav\n' 1 2 3 | tee -a data/text >>data/wav.scp
  make_fbank.sh --nj 4 --skip-bad true data
  # shellcheck disable=SC2053
  [[ $(<data/skipped.tsv) == $causes && $(wc -l <data/feats.scp) == 6 ]]
  validate_data_dir.sh data
  grep -q '^b1' data/.backup/1/wav.scp
}

@test "segments are cut, clamped a little past the end, and refused far past it" {
  sweep a.wav
  echo 'r a.wav' >wav.scp
  printf 'u1 r 0.29 0.5\nu2 r 0.5 1.4\nu3 r 0.25 -1\n' >segments
  extract-segments scp:wav.scp segments ark,scp:cut.ark,cut.scp
  [[ $(wav-to-duration ark:cut.ark ark,t:- | xargs) == 'u1 0.21 u2 0.5 u3 0.75' ]]
  sox a.wav part.wav trim 0.29 0.21
  wav-copy cut.ark:3 - | cmp - part.wav
  compute-mfcc-feats --segments=segments scp:wav.scp ark:- | cmp - <(compute-mfcc-feats scp:cut.scp ark:-)
  echo 'u4 r 0.5 1.6' >>segments
  run -1 extract-segments scp:wav.scp segments ark:/dev/null
  [[ $output == *u4*'line 4'*'lasts 1.000 s'* ]]
}

@test "features and statistics do not depend on --nj, or on spaces, commas and accents in paths" {
  for nj in 1 3; do
    corpus "josé's data, $nj"
    make_mfcc.sh --nj "$nj" "josé's data, $nj"
    compute_cmvn_stats.sh "josé's data, $nj"
    copy-feats "scp:josé's data, $nj/feats.scp" "ark:$nj.feats"
    copy-matrix "scp:josé's data, $nj/cmvn.scp" "ark:$nj.cmvn"
  done
  cmp 1.feats 3.feats
  cmp 1.cmvn 3.cmvn
}

@test "a folder with JOB in its name is refused" {
  corpus 'my JOBS/data'
  run -1 make_mfcc.sh --nj 2 'my JOBS/data'
  [[ $output == *'the path my JOBS holds JOB'* ]]
  cd 'my JOBS'
  run -1 make_mfcc.sh --nj 2 data
  [[ $output == *'/my JOBS holds JOB'* && ! -e '../my 1S' ]]
}

@test "perturbed audio is the same in process, through a shell and after a command" {
  corpus data
  perturb_data_dir_speed_3way.sh data sp
  perturb_data_dir_volume.sh --seed 3 sp
  [[ $(wav-to-duration scp:sp/wav.scp ark,t:- | grep u1 | xargs) == 'sp0.9-u1 1.111125 sp1.1-u1 0.9090625 u1 1' ]]
  compute-mfcc-feats scp:sp/wav.scp ark:direct
  wav-copy scp:sp/wav.scp ark:- | compute-mfcc-feats ark:- ark:- | cmp - direct

  sed -i 's/ \(.*\)/ cat \1 |/' data/wav.scp
  perturb_data_dir_speed_3way.sh data sp
  perturb_data_dir_volume.sh --seed 3 sp
  compute-mfcc-feats scp:sp/wav.scp ark:- | cmp - direct
}

@test "the scripts split, subset, rename and combine data directories" {
  corpus data
  make_mfcc.sh --nj 1 data
  split_data.sh data 2
  sed -i 's/u3 hello/u3 corrected/' data/text
  split_data.sh data 2
  [[ $(<data/split2/2/text) == 'u3 corrected' ]]

  rm data/utt2num_frames
  subset_data_dir.sh --shortest data 1 one
  subset_data_dir.sh --invert --utt-list one/text data rest
  copy_data_dir.sh --utt-prefix x- --spk-prefix y- one renamed
  combine_data.sh all rest renamed
  validate_data_dir.sh all
  [[ $(xargs <all/utt2spk) == 'u2 u2 u3 u3 x-u1 y-u1' ]]
  utt2spk_to_spk2utt.pl all/utt2spk | spk2utt_to_utt2spk.pl | cmp - all/utt2spk
  run -1 subset_data_dir.sh all 1 all/
  echo 'other u2' >all/spk2utt
  run -1 validate_data_dir.sh all
}
