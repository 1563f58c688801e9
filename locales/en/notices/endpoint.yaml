failed: The judge {judge!r} {trouble}.
no_probabilities: gives no token probabilities. Use a local judge, or a server that supports logprobs
no_completion: "answered with something other than a chat completion: {reply}. Check that its url is the API's base URL, which usually ends in /v1"
timed_out: gave no answer in {seconds:g} seconds
unreachable: cannot be reached ({error})
answered: "answered HTTP {status}: {reply}"
gave_up: "{trouble}, in {tries}"
one_try: 1 try
tries: "{count} tries"
refused_setting: does not take the setting {setting}. It {answered}
refused: refused {what} (HTTP {status}). Check it
the_key: the key
no_key: a call without a key
redirects: redirects (HTTP {status}), which is never followed. Give the final address as its url
too_large: answered with over {megabytes} MB. Check its url
long_wait: "It asks for a wait of {minutes:.0f} minutes: run again after that."
check_it: Check that it is running, and its url, timeout and concurrency in your judge settings.
check_model: Check its url, and that its model exists and accepts images.
add_credit: Add credit to the account.
use_gpt: Set its protocol to gpt, which sends no sampling settings.
not_for_ask: "Step1X Ask needs token probabilities, which reasoning models do not give: use a model such as gpt-4.1 there."
use_gpt_for_scoring: For scoring, set its protocol to gpt, which sends no temperature.
always_thinks: "Its thinking cannot be turned off, so remove `thinking: false` from its settings."
takes_no_seed: The judge {judge} takes no seed, so its replies may not be repeatable.
