/* State that only a sequence of calls can reach. */

static int state, knocks;

void press(int key) {
    if (state == 0 && key == 4711) state = 1;
    else if (state == 1 && key == 815000) state = 2;
    else if (state == 2 && key == -90210) state = 3;
    else state = 0;
}

int knock(void) { return state == 3 && ++knocks >= 5 ? 1 : 0; }
