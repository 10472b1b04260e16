# The sizes of the models, by the amount of speech. tiny is like egs/an4's network, small and medium like those of
# egs/mini_librispeech, and large lies between that and egs/librispeech's.
# shellcheck shell=bash disable=SC2034

# clamp VALUE LEAST MOST
clamp() { echo $(($1 < $2 ? $2 : $1 > $3 ? $3 : $1)); }

# choose_sizes SECONDS: sets $size unless it was given, and all that follows from the two.
choose_sizes() {
  local hours=$(($1 / 3600)) most_leaves frames_per_iter batch last_jobs lm_states
  local sizes=(tiny small medium large)
  size=${size:-${sizes[(hours >= 2) + (hours >= 15) + (hours >= 80)]}}
  read -r most_leaves layers dim bottleneck l2 epochs frames_per_iter batch last_jobs lm_states < <(sed -n "s/^$size//p" <<END
        leaves layers dim  bottleneck l2    epochs frames  batch  jobs LM states
tiny    500    6      256  64         0.03  8      250000  32,16  2    200
small   1500   8      384  64         0.03  6      400000  32,16  2    1000
medium  3500   12     768  96         0.02  6      1500000 64,32  4    2000
large   5000   14     1024 128        0.01  4      2500000 64,32  8    2000
END
  )
  # A leaf wants a few seconds of speech, and a Gaussian some tens of frames.
  chain_leaves=$(clamp $(($1 / 4)) 100 "$most_leaves")
  mono_gaussians=$(clamp "$1" 200 1000)
  tri_leaves=$(clamp $(($1 / 3)) 100 4000)
  tri_gaussians=$(clamp $((3 * $1)) 400 50000)
  non_speech_seconds=$(clamp $(($1 / 12)) 30 3600)
  train_options=(
    --feat.cmvn-opts "--norm-means=false"
    --chain.xent-regularize 0.1 --chain.leaky-hmm-coefficient 0.1 --chain.l2-regularize 0.0
    --chain.apply-deriv-weights false --chain.lm-opts "--num-extra-lm-states=$lm_states"
    --trainer.max-param-change 2.0 --trainer.num-epochs "$epochs"
    --trainer.frames-per-iter "$(clamp $((100 * $1)) 10000 "$frames_per_iter")"
    --trainer.optimization.num-jobs-initial 2 --trainer.optimization.num-jobs-final "$last_jobs"
    --trainer.optimization.initial-effective-lrate 0.002 --trainer.optimization.final-effective-lrate 0.0002
    --trainer.num-chunk-per-minibatch "$batch" --egs.chunk-width "140,100,60"
    --egs.opts "--frames-overlap-per-eg 0 --num-utts-subset 60 --constrained false"
    --trainer.dropout-schedule "0,0@0.20,0.5@0.50,0"
  )
}

# describe_network SPEC_AUGMENT: the TDNN-F of those sizes, as an xconfig.
describe_network() {
  local layer strides=(1 1 0) decay=l2-regularize=$l2 small=$((2 * bottleneck)) output
  output="dim=@num_targets@ l2-regularize=$(awk -v l2="$l2" 'BEGIN { print l2 / 2 }')"
  echo "input dim=40 name=input"
  echo "idct-layer name=idct input=input dim=40 cepstral-lifter=22 affine-transform-file=@configs@/idct.mat"
  echo "batchnorm-component name=scaled"
  if $1; then
    echo "spec-augment-layer name=masked freq-max-proportion=0.2 time-zeroed-proportion=0.08 time-mask-max-frames=8"
  fi
  echo "delta-layer name=delta"
  echo "relu-batchnorm-dropout-layer name=tdnn1 $decay dim=$dim dropout-proportion=0.0 dropout-per-dim=true" \
    "dropout-per-dim-continuous=true"
  for ((layer = 0; layer < layers; layer++)); do
    echo "tdnnf-layer name=tdnnf$((layer + 2)) $decay bypass-scale=0.66 dim=$dim bottleneck-dim=$bottleneck" \
      "dropout-proportion=0.0 time-stride=${strides[layer]:-3}"
  done
  echo "linear-component name=prefinal-l dim=$small $decay orthonormal-constraint=-1.0"
  echo "prefinal-layer name=prefinal-chain input=prefinal-l $decay small-dim=$small big-dim=$dim"
  echo "output-layer name=output include-log-softmax=false $output"
  echo "prefinal-layer name=prefinal-xent input=prefinal-l $decay small-dim=$small big-dim=$dim"
  echo "output-layer name=output-xent learning-rate-factor=5.0 $output"
}
