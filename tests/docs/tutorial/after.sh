# The page's outputs are compared without their numbers, so check the numbers that its text uses.
[ "$(./before)" = "$(./serial)" ]
[ "$(./wrong)" != "$(./serial)" ]
[ "$(./after)" = "$(./serial)" ]
[ "$(./jacobi 32)" = "$(./serial 32)" ]
for picture in timeline.svg docs/timeline.svg; do
  grep '21 kernels on cpu:0, 504 MB copied' "$picture"
  grep '21 kernels on cpu:0, 32 MB copied' "$picture"
done
