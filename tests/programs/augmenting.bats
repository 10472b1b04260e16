#!/usr/bin/env bats
# Simulated rooms, noises and music in data directories.
load ../support/common

level() { sox "$1" -n stats 2>&1 | awk '/^RMS lev/ { print $4 }'; }

@test "a simulated noise has the SNR that was asked for, and a room keeps the timing" {
  sox -R -n -r 16000 -b 16 a.wav synth 2 sine 440 vol 0.1
  wav-reverberate --simulate-noise=20 --normalize-output=false a.wav noisy.wav
  sox -m -v 1 noisy.wav -v -1 a.wav noise.wav
  near "$(level noise.wav)" "$(level a.wav | awk '{ print $1 - 20 }')" 0.1
  for seed in 1 2; do wav-reverberate --simulate-room=true --seed=$seed a.wav room$seed.wav; done
  [[ $(soxi -s room1.wav) == 32000 ]]
  near "$(level room1.wav)" "$(level a.wav)" 1.5
  run -1 cmp -s room1.wav room2.wav
  run -1 wav-reverberate --additive-signals=a.wav --snrs=1,2 --start-times=0 a.wav b.wav
  [[ $output == *'--snrs has 2 numbers for 1 noises'* && ! -e b.wav ]]
}

@test "the features of a perturbed directory are those of its commands, with their lengths as before" {
  mkdir speech
  for n in 1 2 3 4; do
    sox -R -n -r 16000 -b 16 -c $((1 + n % 2)) $n.wav synth 0.5 sine ${n}00 vol 0.2
    echo "u$n $n.wav" >>speech/wav.scp
    echo "u$n a" >>speech/text
  done
  add-non-speech --seconds=9 speech data
  [[ $(grep -c '^non-speech-[0-9]* *$' data/text) == 3 ]]
  perturb-data-volume data
  feat-to-len 'ark:compute-mfcc-feats scp:data/wav.scp ark:- |' ark,t:before
  perturb-data-rooms --room-share=0.7 --noise-share=0.7 data
  grep -q 'wav-perturb.*| wav-reverberate.*--simulate-room' data/wav.scp
  compute-mfcc-feats scp:data/wav.scp ark:direct
  sed 's/$/ cat |/' data/wav.scp | compute-mfcc-feats scp:- ark:through_shell
  cmp direct through_shell
  feat-to-len ark:direct ark,t:- | diff before -
}
