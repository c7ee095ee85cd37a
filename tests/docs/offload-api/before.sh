# Supplies the app.c that the page compiles.
cp app.c.in app.c
