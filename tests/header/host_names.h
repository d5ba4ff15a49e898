/* Names that host codes define before they include qcu. None of these macros is valid code. */
#define nc @
#define nx @
#define ny @
#define nz @
#define nt @
#define ndim @
#define halo @
#define complex @
#define Complex @
#define real @
#define I @
#define X @
#define NONE @
#define EVEN @
#define ODD @
#define tag @
#define kvolHalo @

extern int T, L, VOLUME;
