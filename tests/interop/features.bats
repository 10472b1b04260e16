#!/usr/bin/env bats
# Our feature programs beside Kaldi's, over their options.
load ../support/common

audio() {
  need_kaldi
  sox -R -D -n -r 16000 -b 16 a.wav synth 0.7 pinknoise synth 0.7 sine mix 100-5000 vol 0.5
  sox -R -D -n -r 16000 -b 16 b.wav synth 0.3 brownnoise vol 0.1
  printf 'a a.wav\nb b.wav\n' >wav.scp
}

# agree TOLERANCE PROGRAM ARG...: with a text table as the last argument.
agree() {
  echo "${*:2}"
  "$2" "${@:3}" ark,t:ours 2>log
  kaldi "$2" "${@:3}" ark,t:theirs 2>log
  texts_near ours theirs "$1"
}

@test "MFCCs and filter banks agree within 0.01" {
  audio
  for options in '' --snip-edges=false --window-type={hamming,hanning,sine,blackman,rectangular} \
    '--use-energy=true --raw-energy=false --energy-floor=1e7' '--htk-compat --use-energy='{true,false} \
    '--round-to-power-of-two=false --frame-length=20 --frame-shift=7.5' --subtract-mean \
    '--remove-dc-offset=false --preemphasis-coefficient=0 --num-mel-bins=40 --low-freq=60 --high-freq=-400'; do
    read -ra words <<<"$options"
    agree 0.01 compute-mfcc-feats --dither=0 "${words[@]}" scp:wav.scp
    agree 0.01 compute-fbank-feats --dither=0 "${words[@]}" scp:wav.scp
  done
  agree 0.01 compute-mfcc-feats --dither=0 --cepstral-lifter=0 --num-ceps=20 scp:wav.scp
  agree 0.01 compute-fbank-feats --dither=0 --use-power=false scp:wav.scp
}

@test "normalisation, deltas, splicing and transforms agree" {
  audio
  compute-mfcc-feats --num-ceps=3 --compress scp:wav.scp ark,scp:feats.ark,feats.scp
  echo 's a b' >spk2utt
  printf 'a s\nb s\n' >utt2spk
  compute-cmvn-stats --spk2utt=ark:spk2utt scp:feats.scp ark:stats
  compute-cmvn-stats scp:feats.scp global
  agree 0.11 compute-cmvn-stats --spk2utt=ark:spk2utt scp:feats.scp
  agree 1e-4 apply-cmvn --norm-vars --utt2spk=ark:utt2spk ark:stats scp:feats.scp
  agree 1e-3 apply-cmvn --reverse --norm-vars --skip-dims=1 global scp:feats.scp
  agree 1e-4 add-deltas --delta-order=3 --delta-window=3 --truncate=2 scp:feats.scp
  agree 0 splice-feats --left-context=3 --right-context=1 scp:feats.scp
  printf '[ 1 2 3 4\n0 -1 0.5 2 ]' >affine
  agree 1e-4 transform-feats affine scp:feats.scp
}

@test "each reads the other's archives of audio" {
  audio
  printf 'u1 a 0.1 0.5\nu2 b 0.125 0.6\n' >segments
  extract-segments scp:wav.scp segments ark:ours
  kaldi extract-segments scp:wav.scp segments ark:theirs
  cmp ours theirs
  wav-copy ark:theirs ark:- | kaldi wav-copy ark:- ark:- | cmp - ours
}

@test "copies, subsets, sizes and durations agree" {
  audio
  compute-mfcc-feats --num-ceps=3 scp:wav.scp ark:feats
  agree 1e-4 copy-feats ark:feats
  both copy-feats --compress --write-num-frames=ark,t:@.frames ark:feats ark:@.ark
  cmp ours.ark theirs.ark
  cmp ours.frames theirs.frames
  agree 1e-4 subsample-feats --n=3 --offset=1 ark:feats
  agree 1e-4 subsample-feats --n=-2 ark:feats
  agree 1e-4 subset-feats --n=1 ark:feats
  echo b >list
  agree 1e-4 subset-feats --include=list ark:feats
  agree 0 feat-to-len ark:feats
  agree 0 feat-to-dim ark:feats
  diff <(feat-to-dim ark:feats -) <(kaldi feat-to-dim ark:feats -)
  agree 1e-6 wav-to-duration scp:wav.scp
  agree 1e-6 wav-to-duration --read-entire-file scp:wav.scp
}
