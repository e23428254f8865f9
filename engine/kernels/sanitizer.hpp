// Whether this is a build with the address sanitizer, which g++ and clang announce differently.
#pragma once

#ifdef __SANITIZE_ADDRESS__
#define REEL_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define REEL_ADDRESS_SANITIZER
#endif
#endif
