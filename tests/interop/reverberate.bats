#!/usr/bin/env bats
# wav-reverberate beside Kaldi's.
load ../support/common

samples() { sox "$1" -t s16 - | od -An -v -td2 -w2; }

# Without --shift-output, Kaldi fills the time of the last echoes with the start of the recording. We write the echoes.
@test "rooms and noises give Kaldi's samples, within rounding" {
  need_kaldi
  sox -R -D -n -r 16000 -b 16 a.wav synth 0.6 pinknoise synth 0.6 sine mix 100-5000 vol 0.2
  sox -R -D -n -r 16000 -b 16 -c 2 room.wav synth 0.15 whitenoise pinknoise fade l 0 0.15 0.14 vol 0.1 pad 0.01
  sox -R -D -n -r 16000 -b 16 -c 2 hum.wav synth 0.3 sine 120 sine 300 vol 0.3
  sox -R -D -n -r 16000 -b 16 -c 2 hiss.wav synth 0.9 whitenoise vol 0.3
  noises='--additive-signals=hum.wav,hiss.wav --snrs=10,20.5 --start-times=0.1,0'
  for options in '' "$noises" --duration={0.2,1.5} --impulse-response=room.wav' '{'',--rir-channel=1,'--shift-output=false --duration=0.5'} \
    --impulse-response=room.wav' '{--normalize-output=false,--volume=0.5,"$noises --noise-channel=1"} \
    "--impulse-response=room.wav --multi-channel-output=true $noises"; do
    echo "$options"
    read -ra words <<<"$options"
    both wav-reverberate "${words[@]}" a.wav @.wav 2>log
    [[ $(soxi -c ours.wav) == "$(soxi -c theirs.wav)" ]]
    texts_near <(samples ours.wav) <(samples theirs.wav) 2
  done
}
