// Networks over images: the MDLSTM against a twin in double precision, and images of different sizes in a
// batch.
#include <array>
#include <numeric>

#include "base/text.h"
#include "device/cpu/cpu_device.h"
#include "model/returnn.h"
#include "model/xconfig.h"
#include "support/networks.h"
#include "support/passes.h"

namespace jebena {
namespace {

using Pixels = std::vector<std::vector<std::vector<double>>>;  // By x, y and channel.

// One direction of one image, pixel by pixel.
Pixels ScanTwin(const DoubleMatrix& parameters, int direction, const Pixels& image) {
  const int width = image.size(), height = image[0].size(), dim = parameters.rows() / 20;
  const int dx = direction % 2 == 0 ? 1 : -1, dy = direction < 2 ? 1 : -1;
  Pixels h(width, std::vector(height, std::vector<double>(dim))), c = h;
  const auto at = [&](const Pixels& values, int x, int y) {
    return x < 0 || x >= width || y < 0 || y >= height ? std::vector<double>(dim) : values[x][y];
  };
  for (int x = dx > 0 ? 0 : width - 1; x >= 0 && x < width; x += dx) {
    for (int y = dy > 0 ? 0 : height - 1; y >= 0 && y < height; y += dy) {
      std::vector<double> inputs = image[x][y];
      inputs.push_back(1);
      for (const auto& state : {at(h, x, y - dy), at(h, x - dx, y)})
        inputs.insert(inputs.end(), state.begin(), state.end());
      const std::vector<double> above = at(c, x, y - dy), before = at(c, x - dx, y);
      for (int unit = 0; unit < dim; ++unit) {
        const auto z = [&](int gate) {
          return std::inner_product(inputs.begin(), inputs.end(),
                                    parameters.RowData((5 * direction + gate) * dim + unit), 0.0);
        };
        const auto open = [&](int gate) { return 1 / (1 + std::exp(-z(gate))); };
        const double lambda = open(2);
        c[x][y][unit] =
            open(0) * std::tanh(z(4)) + open(1) * (lambda * above[unit] + (1 - lambda) * before[unit]);
        h[x][y][unit] = open(3) * std::tanh(c[x][y][unit]);
      }
    }
  }
  return h;
}

// Images on a grid, with a random derivative at the output.
struct MdlstmCase {
  MdlstmCase(int inputs, int dim, const std::vector<std::pair<int, int>>& sizes) {
    std::vector<RowLayout::Run> runs;
    std::vector<int> heights;
    for (const auto& [width, height] : sizes) {
      runs.push_back({0, width, height + (runs.empty() ? 0 : runs.back().sequences)});
      heights.push_back(height);
    }
    const RowLayout layout(runs, 1);
    grid = layout.Grid(heights);
    Random random(dim, "mdlstm");
    x = GaussianMatrix(layout.rows(), inputs, random);
    dy = GaussianMatrix(layout.rows(), dim, random);
    parameters = GaussianMatrix(20 * dim, inputs + 1 + 2 * dim, random);
    for (float& value : parameters.values()) value /= std::sqrt(static_cast<float>(parameters.cols()));
  }

  DoubleMatrix Twin(const DoubleMatrix& weights, const DoubleMatrix& input) const {
    DoubleMatrix y(dy.rows(), dy.cols());
    for (const ImageGrid::Image& image : grid.images) {
      Pixels pixels(image.width);
      for (int p = 0; p < image.width * image.height; ++p) {
        const auto row = input.Row(grid.Row(image, p / image.height, p % image.height));
        pixels[p / image.height].emplace_back(row.begin(), row.end());
      }
      for (int direction = 0; direction < 4; ++direction) {
        const Pixels h = ScanTwin(weights, direction, pixels);
        for (int p = 0; p < image.width * image.height; ++p) {
          for (int unit = 0; unit < y.cols(); ++unit)
            y(grid.Row(image, p / image.height, p % image.height), unit) +=
                h[p / image.height][p % image.height][unit] / 4;
        }
      }
    }
    return y;
  }

  // The slope of the sum of dy * y, along a step in the weights and the input.
  double TwinSlope(const Matrix& weight_step, const Matrix& input_step) const {
    constexpr double kStep = 1e-6;
    double slope = 0;
    for (const double sign : {1, -1}) {
      const auto moved = [&](const Matrix& start, const Matrix& step) {
        DoubleMatrix result(start);
        for (size_t i = 0; i < step.values().size(); ++i) result.data()[i] += sign * kStep * step.data()[i];
        return result;
      };
      const DoubleMatrix y = Twin(moved(parameters, weight_step), moved(x, input_step));
      slope += sign * std::inner_product(y.values().begin(), y.values().end(), dy.data(), 0.0) / (2 * kStep);
    }
    return slope;
  }

  // y, dx and the gradient of the parameters.
  std::vector<Matrix> Run(CpuDevice& device) const {
    Matrix state(4 * x.rows(), MdlstmPass::StateCols(x.cols(), dy.cols()));
    std::vector<Matrix> results = {dy, x, parameters};
    for (Matrix& result : results) std::ranges::fill(result.values(), NAN);
    std::ranges::fill(state.values(), NAN);
    const MdlstmPass pass{parameters, &grid, state};
    device.Mdlstm(pass, x, results[0]);
    device.MdlstmBackward(pass, x, dy, results[1], results[2]);
    return results;
  }

  ImageGrid grid;
  Matrix x, dy, parameters;
};

double DotOf(const Matrix& a, const Matrix& b) {
  return std::inner_product(a.values().begin(), a.values().end(), b.data(), 0.0);
}

TEST(Mdlstm, EveryDerivativeOfEveryDirectionAgreesWithFiniteDifferencesOfTheTwin) {
  const MdlstmCase c(2, 2, {{3, 2}, {2, 3}, {1, 1}});
  CpuDevice device(1);
  const std::vector<Matrix> results = c.Run(device);
  for (const int which : {1, 2}) {
    for (size_t i = 0; i < results[which].values().size(); ++i) {
      Matrix step(results[which].rows(), results[which].cols());
      step.data()[i] = 1;
      EXPECT_NEAR(results[which].data()[i], which == 1 ? c.TwinSlope({}, step) : c.TwinSlope(step, {}), 2e-6)
          << which << " " << i;
    }
  }
}

TEST(Mdlstm, AgreesWithTheTwinOnEveryInstructionSetAndAnyThreads) {
  // Two bands, with more rows than one product into the gradient takes; and more inputs than state.
  for (const MdlstmCase& c :
       {MdlstmCase(3, 17, {{9, 4}, {5, 1}, {2, 6}}), MdlstmCase(23, 3, {{6, 30}, {4, 19}, {1, 5}})}) {
    const Matrix expected(c.Twin(DoubleMatrix(c.parameters), DoubleMatrix(c.x)));
    Random random(2, "steps");
    std::vector<Matrix> steps = {GaussianMatrix(c.x.rows(), c.x.cols(), random)};
    std::vector<double> slopes = {c.TwinSlope({}, steps[0])};
    for (int direction = 0, rows = c.parameters.rows() / 4; direction < 4; ++direction) {
      Matrix& step = steps.emplace_back(c.parameters.rows(), c.parameters.cols());
      step.Rows(direction * rows, rows).CopyFrom(GaussianMatrix(rows, step.cols(), random));
      slopes.push_back(c.TwinSlope(step, {}));
    }
    for (const cpu::Kernels& kernels : cpu::AvailableKernels()) {
      CpuDevice one(1, kernels), three(3, kernels);
      const std::vector<Matrix> results = c.Run(three);
      EXPECT_TRUE(c.Run(one) == results);
      EXPECT_LT(MaxDifference(results[0], expected), 1e-6) << kernels.instruction_set;
      for (size_t i = 0; i < steps.size(); ++i)
        EXPECT_NEAR(DotOf(results[i == 0 ? 1 : 2], steps[i]), slopes[i], 1e-4)
            << kernels.instruction_set << i;
    }
  }
}

Network ImageNetwork(const std::string& layers, int dim = 1) {
  const std::string text = fmt::format("input name=input dim={}\n{}\noutput name=output", dim, layers);
  Network network;
  network.AddConfigText(ExpandXconfig("test", Split(text, "\n")).final_config, 1);
  return network;
}

constexpr const char* kImageLayers = R"(
image-conv-layer name=a dim=5 padding=0 height-padding=0 activation=tanh
image-pool-layer name=b kernel=2 height-kernel=2 average=true
mdlstm-layer name=c dim=7
image-conv-layer name=d dim=6 kernel=2 height-stride=2 activation=tanh
mdlstm-layer name=e dim=6
height-sum-layer name=f input=Append(d,e)
lstm-layer name=g dim=4 bidirectional=true
)";

std::vector<Matrix> SomeImages(const std::vector<std::pair<int, int>>& sizes) {
  Random random(1, "images");
  std::vector<Matrix> images;
  for (const auto& [width, height] : sizes) images.push_back(GaussianMatrix(width, height, random));
  return images;
}

SquaresPass ImagePass(const Network& network, std::span<const Matrix> images, size_t limit = SIZE_MAX) {
  CpuDevice device(2);
  return {device, network, images, limit};
}

TEST(Images, AnOutputHasTheSameBitsWhateverElseIsInTheBatch) {
  const Network network = ImageNetwork(kImageLayers);
  const std::vector<Matrix> images = SomeImages({{40, 9}, {31, 110}, {31, 4}, {4, 25}});
  const SquaresPass batch = ImagePass(network, images);
  for (size_t n = 0; n < images.size(); ++n)
    EXPECT_EQ(ImagePass(network, {&images[n], 1}).outputs[0], batch.outputs[n]);
  EXPECT_TRUE(ImagePass(network, images, 0).gradients == batch.gradients);
  EXPECT_EQ(LeastHeight(network.Shapes()), 4);
  EXPECT_REFUSED(ImagePass(network, SomeImages({{9, 3}})), "too low for 'b'");
}

TEST(Images, GradientsAgreeWithFiniteDifferences) {
  const Network network = ImageNetwork(
      "mdlstm-layer name=first dim=4 batch-norm=true\nmdlstm-layer name=second dim=3 channel-dropout=0.3" +
      std::string(kImageLayers));
  const std::vector<Matrix> images = SomeImages({{14, 7}, {9, 12}, {4, 4}});
  const SquaresPass pass = ImagePass(network, images);
  for (size_t i = 0; i < network.components.size(); ++i) {
    const Matrix& gradient = pass.gradients[i];
    if (gradient.empty()) continue;
    const double norm = std::sqrt(DotOf(gradient, gradient));
    const auto loss_at = [&](double step) {
      Network moved = network;
      CpuDevice(1).Add(static_cast<float>(step / norm), gradient, 1, WeightsOf(moved, i).values);
      return ImagePass(moved, images).loss;
    };
    EXPECT_NEAR((loss_at(0.005) - loss_at(-0.005)) / 0.01, norm, 0.005 * norm) << network.components[i].name;
  }
}

// Those over frames of a fixed height are compared with PyTorch's.
TEST(Images, ConvolutionAndPoolingAreThoseOfFrames) {
  const std::string window = "dim=3 kernel=4 stride=2 height-kernel=3 height-dilation=2 height-padding=1";
  const Network of_images =
      ImageNetwork("image-conv-layer name=a pool=2 height-pool=3 " + window + "\nheight-sum-layer name=b");
  const Network of_frames = ImageNetwork(
      "conv-layer name=a height=9 " + window + "\npool-layer name=b height=7 kernel=2 height-kernel=3", 9);
  const std::vector<Matrix> images = SomeImages({{17, 9}, {8, 9}});
  const SquaresPass summed = ImagePass(of_images, images), apart = ImagePass(of_frames, images);
  for (size_t n = 0; n < images.size(); ++n) {
    Matrix sum(apart.outputs[n].Cols(0, 3));
    CpuDevice(1).Add(1, apart.outputs[n].Cols(3, 3), 1, sum);
    EXPECT_EQ(summed.outputs[n], sum);
  }
}

TEST(Images, DropoutTakesAChannelFromAllOfAnImage) {
  Network network = ImageNetwork(
      "image-conv-layer name=a dim=400 kernel=1 height-kernel=1\nheight-sum-layer name=b "
      "channel-dropout=0.25");
  std::ranges::fill(WeightsOf(network, 0).values.values(), 1);
  const SquaresPass pass = ImagePass(network, std::vector(2, Matrix(2, 3)));
  EXPECT_NE(pass.outputs[0], pass.outputs[1]);
  for (const Matrix& output : pass.outputs) {
    EXPECT_THAT(output.values(), testing::Each(testing::AnyOf(0.0F, testing::FloatEq(3 / 0.75F))));
    EXPECT_TRUE(std::ranges::equal(output.Row(0), output.Row(1)));
    EXPECT_NEAR(std::ranges::count(output.Row(0), 0.0F), 100, 30);
  }
}

constexpr const char* kJson =
    R"({"nadam": 1, "learning_rates": "{1: 0.001, 3: 2e-4}", "num_epochs": 4, "device": "gpu",
  "network": {"output": {"class": "softmax", "loss": "ctc", "from": ["m"], "dropout": 0.5},  // Any order.
              "m": {"class": "mdlstm", "n_out": 3, "from": ["2c"]},
              "2c": {"class": "conv2", "n_features": 2, "filter": [3, 5], "pool_size": [2, 1], "dropout": 0.1, "from": ["i"]},
              "i": {"class": "1Dto2D", "from": ["data", "sizes"]}}})";

Network NetworkOfReturnn(const ReturnnConfig& config) {
  std::vector<std::string> lines = config.xconfig;
  lines[lines.size() - 2] = "dense-layer name=labels dim=4";
  Network network;
  network.AddConfigText(ExpandXconfig("test", lines).final_config, 1);
  return network;
}

TEST(Returnn, ReadsTheNetworkAndTheOptions) {
  const ScratchFolder folder;
  const ReturnnConfig config = ReturnnConfig::Read(folder.Put("config", kJson));
  const Network network = NetworkOfReturnn(config);
  EXPECT_EQ(network.NumParameters(), 2 * 16 + 4 * 15 * 9 + 4 * 4);
  EXPECT_EQ(OutputFrames(network.Shapes(), 20), 16);
  EXPECT_EQ(LeastHeight(network.Shapes()), 4);
  EXPECT_THAT(config.train_options,
              testing::IsSupersetOf({"--optimizer=nadam", "--rates-by-epoch=1:0.001,3:2e-4", "--epochs=4"}));
  EXPECT_THAT(config.unused, testing::ElementsAre(testing::HasSubstr("dropout of 2c"), "device"));
}

TEST(Returnn, RefusesByName) {
  const ScratchFolder folder;
  for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
           {"conv2", "conv_fmp", "layer '2c': the class 'conv_fmp' is not supported"},
           {"\"n_out\"", "\"L2\": 1, \"n_out\"", "layer 'm': the option 'L2' is not supported"},
           {"\"device\"", "\"pretrain\"", "the option 'pretrain' is not supported"},
           {"[\"2c\"]", "[\"output\"]", "depends on itself"},
           {"[\"i\"]", "[\"j\"]", "no layer 'j'"},
           {"\"ctc\"", "\"ce\"", "the loss 'ce'"},
           {"[3, 5]", "[3 5]", "line 4"}}) {
    std::string text = kJson;
    text.replace(text.find(from), from.size(), to);
    EXPECT_REFUSED(ReturnnConfig::Read(folder.Put("config", text)), message);
  }
}

TEST(Returnn, DamageIsRefusedOrGivesANetwork) {
  const ScratchFolder folder;
  Random random(1, "damage");
  int refused = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string text = kJson;
    const std::vector<std::string> pieces = {"", "\"", "[]", "0", "-", "null", "{}", "\xc3\xa9", ","};
    text.replace(random.Below(text.size()), random.Below(4), pieces[random.Below(pieces.size())]);
    try {
      EXPECT_TRUE(TakesImages(NetworkOfReturnn(ReturnnConfig::Read(folder.Put("config", text))).Shapes()));
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(200), testing::Lt(400)));
}

}  // namespace
}  // namespace jebena
