// Lets Poise judge a C# method: Poise.Serve(Update). Copy this file into the game.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Runtime.Serialization.Json;
using System.Text;
using System.Xml;
using System.Xml.Linq;

public static class Poise
{
    /// <summary>Numbers by name. An array's members are in one row.</summary>
    public class Values
    {
        public readonly Dictionary<string, double[]> Arrays;

        public Values(XElement json)
        {
            Arrays = json.Elements().ToDictionary(
                e => (string)e.Attribute("item") ?? e.Name.LocalName,
                e => e.DescendantsAndSelf().Where(leaf => !leaf.HasElements).Select(leaf => (double)leaf).ToArray());
        }

        public double this[string name]
        {
            get { return Arrays[name][0]; }
            set { Arrays[name][0] = value; }
        }

        public override string ToString()
        {
            return "{" + string.Join(",", Arrays.Select(pair => "\"" + pair.Key + "\":[" + string.Join(",",
                pair.Value.Select(x => x.ToString("G17", CultureInfo.InvariantCulture))) + "]")) + "}";
        }
    }

    public delegate void Update(Values state, Values parameters, double t, double dt, Random dice);

    public static void Serve(Update update)
    {
        var output = Console.Out;
        Console.SetOut(Console.Error);
        for (string line; (line = Console.ReadLine()) != null;)
        {
            var ask = XElement.Load(JsonReaderWriterFactory.CreateJsonReader(
                Encoding.UTF8.GetBytes(line), XmlDictionaryReaderQuotas.Max));
            Values state = new Values(ask.Element("state")), parameters = new Values(ask.Element("params"));
            double t = (double)ask.Element("t"), dt = (double)ask.Element("dt");
            var dice = new Random((int)ask.Element("seed"));
            var frames = new string[(int)ask.Element("frames")];
            for (int frame = 0; frame < frames.Length; frame++)
            {
                update(state, parameters, t + frame * dt, dt, dice);
                frames[frame] = state.ToString();
            }
            output.WriteLine("[" + string.Join(",", frames) + "]");
            output.Flush();
        }
    }
}
