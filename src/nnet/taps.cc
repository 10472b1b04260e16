#include "nnet/taps.h"

namespace jebena {
namespace {

// Frames of a fixed height are images too, once each is cut into a row for each height.
ImageGrid GridOfFrames(const RowLayout& layout, int height) {
  ImageGrid grid = layout.Grid(std::vector(layout.slots()[0].sequences, 1));
  for (int& row : grid.columns) row *= height;
  for (ImageGrid::Image& image : grid.images) image = {image.width, height, image.top * height};
  return grid;
}

// The outputs at which one tap is not over padding, and where it is at the first of them.
struct Reach {
  Reach(const Window& window, int inputs, int tap) : input(tap * window.dilation - window.Padding(inputs)) {
    for (; input < 0; input += window.stride) ++begin;
    end = input < inputs ? std::min(window.Outputs(inputs), begin + (inputs - 1 - input) / window.stride + 1)
                         : 0;
  }

  int input, begin = 0, end;
};

}  // namespace

Taps::Taps(const Sliding& sliding, const RowLayout& input, const RowLayout& output,
           std::span<const int> heights, bool with_readers) {
  std::vector<int> output_heights;
  for (const int height : heights) output_heights.push_back(sliding.vertical.Outputs(height));
  const ImageGrid from = sliding.over_images() ? input.Grid(heights) : GridOfFrames(input, sliding.height);
  const ImageGrid to =
      sliding.over_images() ? output.Grid(output_heights) : GridOfFrames(output, sliding.output_height());
  const auto table = [&](int rows) {
    return BasicMatrix<int>(sliding.taps(), rows,
                            std::vector(static_cast<size_t>(sliding.taps()) * rows, kNoRow));
  };
  sources = table(output.rows() * sliding.output_height());
  if (with_readers) readers = table(input.rows() * sliding.input_height());

  for (int tap = 0; tap < sliding.taps(); ++tap) {
    for (size_t n = 0; n < from.images.size(); ++n) {
      const Reach across(sliding.time, from.images[n].width, tap / sliding.vertical.size);
      const Reach down(sliding.vertical, from.images[n].height, tap % sliding.vertical.size);
      for (int x = across.begin, from_x = across.input; x < across.end; ++x, from_x += sliding.time.stride) {
        int source = from.Row(from.images[n], from_x, down.input),
            reader = to.Row(to.images[n], x, down.begin);
        for (int y = down.begin; y < down.end; ++y, ++reader, source += sliding.vertical.stride) {
          sources(tap, reader) = source;
          if (with_readers) readers(tap, source) = reader;
        }
      }
    }
  }
}

}  // namespace jebena
