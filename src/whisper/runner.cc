#include "whisper/runner.h"

#include "engine/int8.h"
#include "feat/whisper_mel.h"

namespace jebena {

WhisperRunner::Parts::Parts(Network network)
    : encoder(std::move(network)), decoder(std::exchange(encoder.components.back().parameters, {})) {
  encoder.nodes[encoder.NodeIndex("output")].input = encoder.nodes[encoder.NodeIndex("decoder")].input;
}

WhisperRunner::WhisperRunner(Device& device, const WhisperSetup& setup, Network network, int beam)
    : WhisperRunner(device, setup, std::make_shared<Parts>(std::move(network)), beam) {}

WhisperRunner::WhisperRunner(Device& device, const WhisperSetup& setup, std::shared_ptr<Parts> weights,
                             int beam)
    : device_(device), setup_(setup), beam_(beam), weights_(std::move(weights)) {
  const TextDecoder& sizes = setup.decoder;
  const int frames = setup.encoder.most_frames;
  for (int block = 0; block < sizes.blocks; ++block) {
    text_.emplace_back(device, beam, sizes.positions, sizes.dim, sizes.heads);
    audio_.emplace_back(device, 1, frames, sizes.dim, sizes.heads).frames = frames;
  }
  listener_.emplace(device, WithInt8Packed(ListeningGraph(), device));
  stepper_.emplace(device, WithInt8Packed(StepGraph(), device));
}

// The encoder, and from its output each block's keys and values.
Graph WhisperRunner::ListeningGraph() {
  Graph graph = weights_->encoder.Compile();
  const Tensor encoded(graph, graph.OutputNode("output"));
  graph.outputs.clear();
  for (int block = 0; block < setup_.decoder.blocks; ++block) {
    const auto [keys, values] = TextDecoder::OfAudio(Scope(weights_->decoder, nullptr), block, encoded);
    graph.Output(fmt::format("keys{}", block), keys);
    graph.Output(fmt::format("values{}", block), values);
  }
  return graph;
}

Graph WhisperRunner::StepGraph() {
  Graph graph;
  const TextDecoder& decoder = setup_.decoder;
  const Scope scope(weights_->decoder, nullptr);
  const Tensor token = decoder.EmbedTokens(scope, graph.Input("token", 1, Graph::kIndices));
  const Tensor position = Embed(graph.Input("position", 1, Graph::kIndices), decoder.Positions(scope));
  graph.Output("output",
               decoder.Scores(scope, token + position, [&](int block, const std::vector<Tensor>& own) {
                 return Recall(own, (own.size() > 1 ? text_ : audio_)[block]);
               }));
  return graph;
}

void WhisperRunner::Listen(std::vector<float> signal) {
  JEBENA_CHECK(std::ssize(signal) <= setup_.window_samples());
  signal.resize(setup_.window_samples());
  const Matrix features = WhisperFeatures(WhisperSpectrogram(signal), setup_.encoder.mel_filters);
  Request request = WholeSequences(Mode::kInference, {features.rows()});
  request.outputs.clear();
  for (const Graph::Port& output : listener_->graph().outputs) request.outputs.push_back(output.name);
  Computation& computation = listener_->Prepare(request);
  const ConstMatrixView input = features;
  computation.SetSequences(0, {&input, 1});
  computation.Forward();
  for (int output = 0; const AttentionMemory& memory : audio_) {
    for (const DeviceMatrix* target : {&memory.keys, &memory.values})
      device_.Add(1, computation.Output(output++), 0, target->view());
  }
}

// A text's first child takes over its slot, and any other gets a copy, in the slot of a text that has none.
void WhisperRunner::Inherit(std::span<const Growth> texts, int position) {
  std::vector<int> sources, slots;
  for (const Growth& text : texts) sources.push_back(text_[0].slots.at(text.parent));
  int spare = 0;
  for (const int source : sources) {
    const bool is_first = std::ranges::count(slots, source) == 0;
    while (!is_first && std::ranges::count(sources, spare) > 0) ++spare;
    slots.push_back(is_first ? source : spare++);
  }
  for (AttentionMemory& memory : text_) {
    memory.frames = position;
    memory.slots = slots;
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i] == sources[i]) continue;
      for (const DeviceMatrix* all : {&memory.keys, &memory.values})
        device_.Add(1, memory.Slot(*all, sources[i]), 0, memory.Slot(*all, slots[i]));
    }
  }
}

Matrix WhisperRunner::Step(std::span<const Growth> texts, int position) {
  JEBENA_CHECK(std::ssize(texts) <= beam_);
  Inherit(texts, position);
  Computation& computation =
      stepper_->Prepare(WholeSequences(Mode::kInference, std::vector(texts.size(), 1)));
  const int of_tokens = computation.plan().inputs[0].name == "token" ? 0 : 1;
  std::ranges::transform(texts, computation.Indices(of_tokens).begin(), &Growth::token);
  std::ranges::fill(computation.Indices(1 - of_tokens), position);
  computation.Forward();
  Matrix scores = computation.Fetch(0);
  device_.Synchronize();
  return scores;
}

Matrix WhisperRunner::Attention(int text, int frames) const {
  const int texts = static_cast<int>(text_[0].slots.size());
  Matrix rows(static_cast<int>(setup_.alignment_heads.size()), frames);
  for (int row = 0; const auto& [block, head] : setup_.alignment_heads)
    device_.Download(audio_[block].weights.view().Rows(head * texts + text, 1).Cols(0, frames),
                     rows.Rows(row++, 1));
  device_.Synchronize();
  return rows;
}

}  // namespace jebena
