#pragma once

namespace reel {

// An op may also derive from this if each element of its one output is a plain sum of elements of
// its float inputs. `compile` can then find out which, and do without the op on small tensors.
struct MovesAndAdds {};

}  // namespace reel
