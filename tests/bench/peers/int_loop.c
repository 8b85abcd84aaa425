// models/ledger-int.poise as a game would write it:  int_loop RUNS FRAMES TAX
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    const long runs = strtol(words[1], NULL, 10), frames = strtol(words[2], NULL, 10);
    const int tax = (int)strtol(words[3], NULL, 10);
    double sum = 0;
    for (long run = 0; run < runs; run++) {
        int gold = (int)(run % 1000), wage = 100;
        for (long frame = 0; frame < frames; frame++) {
            gold += wage - gold * tax / 100;
            wage = (wage * 13 + gold) % 997;
        }
        sum += gold;
    }
    printf("%.17g\n", sum / (double)runs);
}
