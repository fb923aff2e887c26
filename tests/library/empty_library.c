/* Built under the name of each CBLAS, to hide the real one: it has none of their functions. */
typedef int nothing;
