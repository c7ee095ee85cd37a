/* `lighter cc -E` names this file to ccache when the targets are not on the command line. Seeing
 * __TIME__ here, ccache runs the preprocessor for each compilation, and so learns the targets. */
