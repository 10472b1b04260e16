// The work of online2-wav-nnet3-latgen-faster: a chain model's stream, with Kaldi's options and tables.
#pragma once

#include "bundle/chain_parts.h"
#include "decoder/lattice_generator.h"

namespace jebena {

struct OnlineDecoding {
  void Register(Options& options);
  void Run(const std::string& model, const std::string& graph, const std::string& spk2utt,
           const std::string& audio, const std::string& lattices) const;

  LatticeGeneratorOptions decoding = {
      .search = {}, .allow_partial = true, .word_symbol_table = {}, .progress_list = {}};
  ChainSearch search = {.frame_subsampling_factor = 1, .frames_per_chunk = 24, .looped = true};
  std::string feature_type = "mfcc", mfcc_config, fbank_config, ivector_config, cmvn_config, global_stats;
  float chunk_seconds = 0.18F;
  bool is_online = true;
};

}  // namespace jebena
