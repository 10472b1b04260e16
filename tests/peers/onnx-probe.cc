// Gives with_onnx_ops.py each case of the table of ops as an ONNX model, with an input and our output.
#include "base/files.h"
#include "base/program.h"
#include "device/cpu/cpu_device.h"
#include "engine/extent.h"
#include "engine/onnx.h"
#include "support/op_cases.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  return RunProgram(
      argc, argv, "Writes NAME.onnx for each case, and their numbers.\nUsage: onnx-probe <wspecifier>",
      [](Options& options) {
        TableWriter<Matrix> out(options.Parse(1)[0]);
        CpuDevice device(1);
        for (const OpCase& op_case : OpCases()) {
          // ONNX's LSTM has no projection.
          if (op_case.name.starts_with("peephole")) continue;
          for (const bool whole : {true, false}) {
            if (op_case.kind == OpCase::kImages || (!whole && op_case.kind != OpCase::kFrames)) continue;
            const std::string name = op_case.name + (whole ? "" : "-chunk");
            OpTrial trial(op_case, whole);
            Request& request = trial.request;
            request = {.outputs = {"output"},
                       .time_step = whole ? 1 : 3,
                       .lengths = {op_case.lengths[0]},
                       .whole_sequences = whole,
                       .own_lengths = {{"tokens", {5}}}};
            Matrix output = trial.Run(device, false).output;
            if (!whole) {
              // The model repeats the first and last frames for its context.
              Engine engine(device, trial.graph);
              Computation& computation = engine.Prepare(request);
              Random random(1, "frames");
              trial.features = Matrix(3 * request.lengths[0] - 1, trial.features.cols());
              for (float& value : trial.features.values()) value = random.Gaussian();
              for (const RowLayout::Slot& slot : computation.InputShape(0).layout.Slots())
                computation.Input(0)
                    .Rows(slot.first_row, 1)
                    .CopyFrom(trial.features.Rows(std::clamp(slot.time, 0, trial.features.rows() - 1), 1));
              computation.Forward();
              output = computation.Fetch(0);
            }
            WriteFile(name + ".onnx", ToOnnx(trial.graph, {whole ? 0 : 3}));
            out.Write(name + "/input", trial.features);
            out.Write(name + "/output", output);
            if (op_case.kind == OpCase::kTokens)
              out.Write(name + "/tokens", Matrix(1, 5, {trial.indices.begin(), trial.indices.end()}));
          }
        }
        out.Commit();
      });
}
