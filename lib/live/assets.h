/// What `web/embed.py` makes of `web/` and CodeMirror.
#ifndef POISE_LIVE_ASSETS_H
#define POISE_LIVE_ASSETS_H

extern const char poise_live_page[];   ///< A whole page,
extern const char poise_live_policy[]; ///< and the policy that lets only its own script run.
extern const char poise_slider_style[], poise_slider_script[], poise_drawing_script[];

#endif
